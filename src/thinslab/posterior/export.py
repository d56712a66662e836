"""The posterior in ArviZ's layout."""

import numpy as np
import xarray

from thinslab.posterior.posterior import Posterior


def to_datatree(posterior: Posterior) -> xarray.DataTree:
    coef = posterior.coef
    scalars = {"noise_sd": posterior.noise_sd, **posterior.hyper}
    if posterior.design.intercept:
        scalars["intercept"] = posterior.intercept
    variables = {name: (("chain", "draw"), draws) for name, draws in scalars.items()}
    coords = {
        "chain": np.arange(len(coef)),
        "draw": np.arange(coef.shape[1]),
        "predictor": posterior.design.names,
    }
    draws = xarray.Dataset({"coef": (("chain", "draw", "predictor"), coef), **variables}, coords)
    rows = posterior.design.labels.to_flat_index().to_numpy()
    observed = xarray.Dataset({"y": ("row", posterior.response.values)}, {"row": rows})
    return xarray.DataTree.from_dict({"posterior": draws, "observed_data": observed})
