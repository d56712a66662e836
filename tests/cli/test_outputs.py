import pytest
from click.testing import CliRunner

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
