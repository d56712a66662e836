import io

import pandas as pd
import pytest
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli import printing
from thinslab.cli.main import main


@pytest.mark.parametrize(
    "line",
    [
        "fit data.csv --target y --report",
        "propose data.csv --target y --report",
        "backtest data.csv --target y --plot",
        "plan --predictors 5 --effects 1 --noise-sd 1 --plot",
    ],
)
def test_two_outputs_may_not_share_a_file(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("y,x\n1,2\n")
    result = CliRunner().invoke(main, [*line.split(), "same.png", "--out", "./same.png"])
    assert result.exit_code == 2
    assert "a file of its own" in result.stderr
    assert not (tmp_path / "same.png").exists()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = ts.make_weak_sparse(24, 3, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").rename_axis("id")
    table.assign(y=[*y[:20], *[None] * 4]).to_csv("data.csv")
    table.T.rename_axis("gene").add_prefix("s").to_csv("sideways.csv")
    return lambda line: CliRunner().invoke(main, line.split())


@pytest.mark.parametrize(
    ("line", "advice"),
    [("propose data.csv --target y --out a.xlsx", ".csv"), ("fit data.csv --target y --out a.csv", "--json")],
)
def test_a_file_is_not_written_under_another_formats_name(run, tmp_path, line, advice):
    result = run(line)
    assert result.exit_code == 2 and advice in result.stderr
    assert not list(tmp_path.glob("a.*"))


def test_commands_say_what_they_wrote(run):
    assert "Wrote a.model." in run("fit data.csv --target y --out a.model").stderr
    result = run("predict a.model data.csv --out a.csv")
    assert "Wrote a.csv." in result.stderr and not result.stdout


def test_only_a_terminal_gets_rounded_estimates(run, monkeypatch):
    piped = pd.read_csv(io.StringIO(run("propose data.csv --target y").stdout))
    monkeypatch.setattr(printing, "_on_terminal", lambda: True)
    shown = pd.read_csv(io.StringIO(run("propose data.csv --target y").stdout))
    assert (
        shown["mean"].tolist() == [float(f"{mean:.5g}") for mean in piped["mean"]] != piped["mean"].tolist()
    )
    assert shown["x0"].equals(piped["x0"])


def test_predict_notices_predictors_in_rows(run):
    run("fit data.csv --target y --out a.model")
    result = run("predict a.model sideways.csv")
    assert result.exit_code == 2 and "Add --transpose" in result.stderr
    assert run("predict a.model sideways.csv --transpose").exit_code == 0


def test_stated_priors_are_echoed_in_few_digits(run):
    notes = run("fit data.csv --target y --expected-active 1.7 --effect-size 1").stderr
    assert "Priors: prior=SpikeSlab(inclusion=Beta(a=4, b=7.451), slab_sd=1)." in notes


def test_help_cuts_no_summary_short(run):
    assert "..." not in run("--help").stdout.partition("Commands:")[2]
