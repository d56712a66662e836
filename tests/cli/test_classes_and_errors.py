import html
import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main
from thinslab.tables.sheet import split_sheet

X, y, _ = ts.make_weak_sparse(50, n_weak=8, random_state=0)
TABLE = pd.DataFrame(X.round(3), pd.Index([f"s{i}" for i in range(50)], name="id")).add_prefix("x")
y = y.round(3)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(line, **columns):
        TABLE.assign(**columns).to_csv("data.csv")
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return invoke


def means(result):
    found = {row["name"]: row["mean"] for row in json.loads(result.stdout)["predictors"]}
    return [found[name] for name in TABLE]


@pytest.mark.parametrize("labels", [(0, 1), ("normal", "tumour"), (False, True), (1, 2)])
def test_two_values_are_classes(labels, run):
    target = np.where(y > 0, labels[1], labels[0])
    result = run("fit data.csv --target y --json --out model", y=target)
    np.testing.assert_allclose(means(result), ts.SparseClassifier(random_state=0).fit(TABLE, target).coef_)
    assert "two classes" in result.stderr
    predicted = pd.read_csv(io.StringIO(run("predict model data.csv").stdout))
    assert list(predicted.columns[:4]) == ["id", "probability", "lower", "upper"]
    assert np.mean((predicted["probability"] > 0.5) == (y > 0)) > 0.9


def test_every_command_takes_classes(run):
    target = np.where(y > 0, "Tumour", "normal").astype(object)
    target[:3], target[40:], target[39] = [cell.upper() for cell in target[:3]], None, "pending"
    assert json.loads(run("fit data.csv --target y --json --report r.html", y=target).stdout)["n_rows"] == 39
    assert run("propose data.csv --target y", y=target).stdout.startswith("id,probability")
    assert "accuracy" in run("compare data.csv --target y --folds 2", y=target).stdout
    assert "random" in run("backtest data.csv --target y --starts 2 --rounds 2", y=target).stdout


@pytest.mark.parametrize("option", ["--continuous", "--bounds 0 1", "--noise-floor 0.01"])
def test_two_values_can_stay_numbers(option, run):
    run(f"fit data.csv --target y --out model {option}", y=1 * (y > 0))
    assert isinstance(ts.load("model"), ts.SparseRegressor)


@pytest.mark.parametrize(
    "cells", [[0, 0, 0, 0, 35], ["pending", "failed", "pending", "failed"], ["lost", "broke"]]
)
def test_the_start_of_a_campaign_is_not_classes(cells):
    assert split_sheet(pd.DataFrame({"y": cells, "x": 1}), "y").classes is None


def test_bounds_known_errors_and_robust_noise_reach_the_model(run):
    cells = np.where(y < -2, "<-2", np.where(y > 3, "> 3", y.astype(str)))
    sd = np.linspace(0.01, 0.2, 50).round(3)
    result = run("fit data.csv --target y --sd err --noise-df 4 --json", y=cells, err=sd)
    model = ts.SparseRegressor(noise_df=4, random_state=0)
    model.fit(TABLE, y.clip(-2, 3), y_sd=sd, censored=1 * (y > 3) - (y < -2))
    np.testing.assert_allclose(means(result), model.coef_)
    assert "censored" in result.stderr
    assert json.loads(result.stdout)["n_predictors"] == 10


def test_a_bound_follows_the_files_decimal_mark(tmp_path):
    (tmp_path / "data.csv").write_text(
        "y;x\n1,5;1,0\n<0,01;2,5\n≥100;3,5\nn.d.;4,5\n2,25;5,5\n", encoding="utf-8"
    )
    sheet = split_sheet(ts.read_table(tmp_path / "data.csv", target="y"), "y")
    assert sheet.y.tolist() == [1.5, 0.01, 100, 2.25]
    assert sheet.censored.tolist() == [0, -1, 1, 0]
    assert sheet.remarks.tolist() == ["n.d."]


@pytest.mark.parametrize(("option", "sought"), [("", "inactive"), ("--minimize", "active")])
def test_propose_names_the_class_that_it_seeks(run, tmp_path, option, sought):
    classes = [*np.where(y[:40] > 0, "active", "inactive"), *[None] * 10]
    result = run(f"propose data.csv --target y --report page.html {option}", y=classes)
    assert (
        f"Seeking '{sought}'." in result.stderr and f"any remaining candidate is '{sought}'" in result.stderr
    )
    assert set(pd.read_csv(io.StringIO(result.stdout))["nearest_value"]) <= {"active", "inactive"}
    page = html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert f"likely to be '{sought}'" in page and "new best" not in page
    assert page.index("Found 10 candidates") > page.index("What was done to the table")
