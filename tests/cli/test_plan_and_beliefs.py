import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main


def run(line):
    return CliRunner().invoke(main, line.split())


@pytest.fixture(autouse=True)
def sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = ts.make_weak_sparse(40, 18, random_state=0)
    frame = pd.DataFrame(X).add_prefix("d").assign(y=np.where(np.arange(40) < 16, y + 10, np.nan)).round(4)
    frame.to_csv("sheet.csv", index=False)
    return frame


def test_plan_equals_python(tmp_path):
    result = run(
        "plan --predictors 30 --effects 0.9,2.1 --noise-sd 0.1 --sizes 8,16 --replicates 10 "
        "--out p.csv --plot p.svg"
    )
    plan = ts.plan_sample_size(30, [0.9, 2.1], 0.1, sizes=[8, 16], replicates=10, random_state=0)
    assert result.stdout.strip().endswith(plan.attrs["verdict"])
    np.testing.assert_allclose(pd.read_csv("p.csv", index_col="n"), plan)
    assert "<svg" in (tmp_path / "p.svg").read_text()


def test_plan_on_a_pool_with_named_effects(sheet):
    result = run(
        "plan --pool sheet.csv --target y --effect d3=1 --noise-sd 0.5 --sizes 40 --replicates 4 --out p.csv"
    )
    plan = ts.plan_sample_size(
        sheet.drop(columns="y"), {"d3": 1}, 0.5, sizes=[40], replicates=4, random_state=0
    )
    assert result.exit_code == 0
    np.testing.assert_allclose(pd.read_csv("p.csv", index_col="n"), plan, rtol=1e-6)


def test_plan_from_a_model_picks_only_unmeasured_rows():
    run("fit sheet.csv --target y --out m")
    line = "plan --from m --pool sheet.csv --target y --replicates 4"
    assert "16 rows so far already" in run(line).stdout
    assert "only 24 rows" in run(f"{line} --sizes 25").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan --effects 1 --noise-sd 1", "--predictors"),
        ("plan --predictors 9 --effects 1", "--noise-sd"),
        ("plan --predictors 9 --effects big --noise-sd 1", "'big'"),
        ("plan --predictors 9 --effects a=1 --effects 2 --noise-sd 1", "every effect or none"),
        ("plan --from sheet.csv --noise-sd 1", "Drop --noise-sd"),
        ("plan --pool sheet.csv --effects 1 --noise-sd 1 --out sheet.csv", "overwritten"),
        ("plan --predictors 9 --effects 1 --noise-sd 1 --plot p.doc", ".png"),
        ("fit sheet.csv --target y --effect-size 1 --negligible 2", "below --effect-size=1"),
        ("compare sheet.csv --target y --prior laplace --lasso-scale", "--lasso-scale"),
        ("compare sheet.csv --target y --target d0", "one --target"),
    ],
)
def test_bad_input(line, message):
    result = run(line)
    assert result.exit_code == 2
    assert message in result.stderr


def test_belief_options_equal_python(sheet):
    options = (
        "--expected-active 2 --effect-size 1.5 --repeatability 0.02 --residual-sd 0.1 --response-range 5 15"
    )
    printed = json.loads(run(f"fit sheet.csv --target y {options} --json").stdout)
    known = {"expected_active": 2, "effect_size": 1.5, "repeatability": 0.02, "residual_sd": 0.1}
    belief = ts.elicit(n_predictors=20, n_samples=16, response_range=(5, 15), **known)
    X = sheet.drop(columns="y")
    model = ts.SparseRegressor(**belief, random_state=0).fit(X[:16], sheet.y[:16], pool=X[16:])
    np.testing.assert_allclose(
        [each["mean"] for each in printed["predictors"]], model.summary()["mean"], rtol=1e-6
    )
    assert any("ScaledChi(scale=0.1, df=15)" in note for note in printed["notes"])
