import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main

FIT = "fit lab.csv --target yield"


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(autouse=True)
def sheet(tmp_path, monkeypatch):
    X, y, _ = ts.make_weak_sparse(24, 2, random_state=0)
    frame = pd.DataFrame(X.round(3), columns=[*"abcd"])
    frame = frame.assign(twin=frame["a"] * -2, batch=np.arange(24) % 6, **{"yield": y.round(3)})
    monkeypatch.chdir(tmp_path)
    frame.to_csv("lab.csv", index=False)
    return frame


def test_fit_prints_the_sets(sheet):
    printed, found = run(FIT).stdout, json.loads(run(f"{FIT} --json").stdout)
    sets = ts.SparseRegressor(random_state=0).fit(sheet.drop(columns="yield"), sheet["yield"]).credible_sets()
    assert str(sets) in printed
    assert [sorted(each["names"]) for each in found["sets"]] == [["b"], ["a", "twin"]]


def test_fit_says_why_when_nothing_is_found():
    printed = run(f"{FIT} --use c --use d").stdout
    assert "No predictor" in printed and "Nearest miss" in printed


def test_a_saved_model_gives_the_same_report():
    assert json.loads(run(f"{FIT} --json --out m --report direct.html").stdout)["n_rows"] == 24
    run("report m")
    assert "matter for yield" in Path("direct.html").read_text(encoding="utf-8")
    assert Path("m.html").read_bytes() == Path("direct.html").read_bytes()


def test_compare_gives_the_figures_of_python(sheet):
    printed = run("compare lab.csv --target yield --group batch --folds 2 --out scores.csv").stdout
    table = ts.compare(sheet.drop(columns="yield"), sheet["yield"], groups="batch", folds=2, random_state=0)
    assert pd.read_csv("scores.csv", index_col="method").to_numpy() == pytest.approx(table.to_numpy())
    assert table.attrs["verdict"] in printed and "lasso (CV)" in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --report lab.csv", "is an input"),
        (f"{FIT} --report same --out same", "both name"),
        ("report lab.csv", "fit --report"),
        ("report lab.csv --out lab.csv", "is an input"),
        ("compare lab.csv --target yield --out lab.csv", "is an input"),
        ("compare lab.csv --target yield --group btach", "Did you mean 'batch'"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(line, message):
    before = Path("lab.csv").read_bytes()
    assert message in run(line, status=2).stderr
    assert Path("lab.csv").read_bytes() == before and [*Path().iterdir()] == [Path("lab.csv")]


def test_a_plain_fit_loads_nothing_that_only_a_report_needs():
    script = (
        f"import sys; from thinslab.cli.main import main; main({FIT.split()}, standalone_mode=False); "
        "assert not {'matplotlib', 'jinja2'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
