"""Opening a model file."""

import numpy as np

from thinslab import model_file
from thinslab.estimator.classifier import SparseClassifier
from thinslab.estimator.regressor import SparseRegressor
from thinslab.files import StrPath

_ESTIMATORS = {kind.__name__: kind for kind in (SparseRegressor, SparseClassifier)}


def load(path: StrPath) -> SparseRegressor | SparseClassifier:
    """The fitted model that `save` wrote, in this or any earlier release."""
    contents = model_file.read(path)
    model = _ESTIMATORS[contents["estimator"]](**contents["params"])
    for name, value in contents["learnt"].items():
        setattr(model, name, np.array(value, dtype=object) if isinstance(value, list) else value)
    model._fit = contents["fit"]
    return model
