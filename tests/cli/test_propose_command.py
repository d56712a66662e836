import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main


def run(line):
    return CliRunner().invoke(main, line.split())


def table_of(result):
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), index_col=0, dtype={"id": str})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = ts.make_weak_sparse(60, n_weak=3, noise_sd=0.3, random_state=0)
    full = pd.DataFrame(
        X, index=pd.Index([f"{row:03}" for row in range(60)], name="id"), columns=list("abcde")
    )
    full.to_csv("pool.csv")
    full.assign(y=y).to_csv("full.csv")
    full.assign(y=None).to_csv("blank.csv")
    sheet = full.assign(y=[*y[:15], "pending", "failed", *[None] * 43])
    sheet.to_csv("sheet.csv")
    sheet[:17].to_csv("measured.csv")


def test_python_the_command_and_a_reloaded_model_agree():
    result = run("propose sheet.csv --target y --minimize --margin 0.5 --batch 6")
    written, table = table_of(result), ts.read_table("sheet.csv", target="y")
    assert result.stdout.startswith("id,mean,sd,lower,upper,")
    assert run("fit sheet.csv --target y --out model").exit_code == 0
    asked = {"n": 6, "goal": "min", "margin": 0.5}
    reloaded = ts.load("model").propose(table, pending=["015"], exclude=["016"], **asked)
    for batch in (ts.propose(table, "y", **asked), reloaded):
        assert written.index.tolist() == batch.index.tolist()
        np.testing.assert_allclose(written["upper"], batch["upper"], rtol=1e-12)
        assert batch.attrs["stopping_chance"] == reloaded.attrs["stopping_chance"]
    assert "Stopping figure" in result.stderr and "by more than 0.5" in result.stderr


def test_a_candidates_file_offers_only_what_is_new():
    written = table_of(run("propose measured.csv --target y --candidates pool.csv --batch 99 --aim 1"))
    assert sorted(written.index) == [f"{row:03}" for row in range(17, 60)]
    assert written["mean"].iloc[0] == pytest.approx(1, abs=0.3)


def test_the_report_and_the_file_hold_the_batch(tmp_path):
    result = run("propose sheet.csv --target y --out next.csv --report next.html")
    assert result.exit_code == 0 and not result.stdout
    page = (tmp_path / "next.html").read_text(encoding="utf-8")
    ids = pd.read_csv("next.csv", dtype=str)["id"]
    assert len(ids) == 5 and all(f">{label}<" in page for label in ids)


def test_a_blank_sheet_gets_a_starting_batch(tmp_path):
    result = run("propose blank.csv --target y --report next.html")
    assert len(table_of(result)) == 5 and "starting batch" in result.stderr
    assert "not written" in result.stderr and not (tmp_path / "next.html").exists()


@pytest.mark.parametrize("results", [[1.0], [1.0, 2.0], [0.0] * 6])
def test_too_little_to_fit_is_no_error(results):
    pd.read_csv("pool.csv").assign(y=pd.Series(results)).to_csv("few.csv", index=False)
    written = table_of(run("propose few.csv --target y"))
    assert len(written) == 5 and written["mean"].isna().all()


def test_an_id_that_looks_like_a_formula_stays_text(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(sheet.read_text().replace("\n059,", "\n=1+1,"))
    assert "'=1+1" in table_of(run("propose sheet.csv --target y --batch 50")).index


def test_backtest_gives_what_python_gives(tmp_path):
    written = table_of(run("backtest full.csv --target y --starts 1 --rounds 2 --plot b.png --out b.csv"))
    table = ts.read_table("full.csv")
    expected = ts.backtest(table.drop(columns="y"), table["y"], starts=1, rounds=2, random_state=0, n_jobs=1)
    np.testing.assert_allclose(written["share"], expected.summary()["share"], atol=1e-3)
    np.testing.assert_allclose(pd.read_csv("b.csv")["stopping_chance"], expected.history["stopping_chance"])
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("propose full.csv", "--candidates"),
        ("propose sheet.csv --minimize --aim 3", "Choose one"),
        ("propose sheet.csv --strategy ucb", "'balanced'"),
        ("propose sheet.csv --out sheet.csv", "overwritten"),
        ("propose sheet.csv --candidates pool.csv --report pool.csv", "overwritten"),
        ("propose sheet.csv --out x --report x", "both name"),
        ("backtest blank.csv", "must hold numbers"),
        ("backtest full.csv --plot b.doc", ".png"),
    ],
)
def test_bad_input_exits_2_with_advice(line, message):
    result = run(f"{line} --target y")
    assert result.exit_code == 2 and message in result.stderr
