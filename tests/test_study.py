import runpy
from pathlib import Path

import pandas as pd
from click.testing import CliRunner


def test_the_study_writes_its_table_and_figures(tmp_path):
    study = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "weak_sparse_study.py"))
    result = CliRunner().invoke(study["main"], ["--out", str(tmp_path), "--datasets", "1", "--jobs", "1"])
    assert result.exit_code == 0, result.exception
    scores = pd.read_csv(tmp_path / "study.csv", index_col=["n", "method"]).loc[20]
    assert scores.rmse["default"] < 0.2 < scores.rmse["Laplace"]
    assert scores.converged["horseshoe"] == 1
    assert len(list(tmp_path.glob("*.png"))) == 4
