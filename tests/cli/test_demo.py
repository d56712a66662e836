import pandas as pd
from click.testing import CliRunner

import thinslab as ts
from thinslab.cli.main import main


def test_the_demo_finds_the_effects_and_ends_with_proposals(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert "Measure these next" in result.stdout.splitlines()[-7]
    assert set(ts.load(tmp_path / "model.thinslab").summary().index[:2]) == {"x0", "x1"}
    assert pd.read_csv(tmp_path / "data.csv")["y"].notna().sum() == 20
    assert "x1" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_demo_writes_over_nothing(tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    assert CliRunner().invoke(main, ["demo", "--out", str(tmp_path)]).exit_code == 0
    assert (tmp_path / "data.csv").read_text() == "mine"
    assert (tmp_path / "data-2.csv").exists()
