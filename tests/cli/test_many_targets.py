import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main


def run(*words):
    return CliRunner().invoke(main, ["fit", *words])


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    X = (
        pd.DataFrame(rng.normal(size=(20, 8)), pd.Index([f"s{i}" for i in range(20)], name="id"))
        .add_prefix("g")
        .round(3)
    )
    Y = (X.iloc[:, :3] + rng.normal(0, 0.1, (20, 3))).set_axis(["t1", "t2", "=conc [mM]"], axis=1).round(3)
    X.to_csv("genes.csv"), Y.to_csv("traits.csv"), X.join(Y).assign(flat=1).to_csv("all.csv")
    return X, Y


def test_a_pattern_equals_python_and_a_second_file_leaks_nothing(data):
    X, Y = data
    table = pd.read_csv(io.StringIO(run("genes.csv", "--targets", "traits.csv", "--target", "t*").stdout))
    expected = ts.fit_many(X, Y[["t1", "t2"]], random_state=0)
    assert table.predictor.tolist() == expected.predictor.tolist()
    np.testing.assert_allclose(table["mean"], expected["mean"], rtol=1e-6)


def test_a_name_with_brackets_is_one_target():
    assert json.loads(run("all.csv", "--target", "=conc [mM]", "--json").stdout)["n_rows"] == 20


def test_a_failure_is_listed_and_the_rest_is_kept_for_a_rerun(tmp_path):
    words = ["all.csv", "--target", "t?", "--target", "=conc [mM]", "--top", "1", "--out", "out.csv"]
    first = run(*words, "--target", "flat")
    assert "'flat' failed" in first.stderr
    assert pd.read_csv("out.csv").target.tolist() == ["t1", "t2", "'=conc [mM]", "flat"]
    assert "3 of them in an earlier run" in run(*words, "--target", "flat").stderr
    assert run(*words).exit_code == 0
    assert not (tmp_path / "out.csv.unfinished").exists()


@pytest.mark.parametrize(
    "words",
    [
        ["--target", "z*"],
        ["--target", "fl*"],
        ["--target", "t*", "--out", "all.csv"],
        ["--target", "t1", "--top", "1"],
    ],
)
def test_bad_input(words):
    assert run("all.csv", *words).exit_code == 2
