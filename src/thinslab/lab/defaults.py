"""The estimator that a function uses when it is given none."""

from typing import Any

import numpy as np
import pandas as pd

import thinslab
from thinslab.tables.target_cells import TargetCells


def default_model(y: Any) -> Any:
    """The classifier if y holds two classes, by the rule that the commands use; else the regressor."""
    two_classes = TargetCells.read(pd.DataFrame({"y": np.ravel(y)}), classes=True).classes is not None
    return thinslab.SparseClassifier() if two_classes else thinslab.SparseRegressor()
