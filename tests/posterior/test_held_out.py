"""The batched leave-one-out terms against conditioning a dense joint normal, row by row."""

import numpy as np
import pytest

import thinslab as ts
from thinslab.posterior.readings import held_out


@pytest.mark.parametrize("predictors", [3, 20])
@pytest.mark.parametrize("prior", [ts.SpikeSlab(), ts.Laplace()], ids=repr)
@pytest.mark.parametrize("likelihood", ["normal", "probit", "everything"])
def test_against_dense_conditioning(likelihood, prior, predictors):
    X, y, _ = ts.make_weak_sparse(10, predictors - 2, noise_sd=0.5, random_state=0)
    if likelihood == "probit":
        model = ts.SparseClassifier(prior, draws=2, random_state=0).fit(X, y > 0)
    else:
        extras = (
            {"y_sd": np.linspace(0, 1, 10), "censored": [1, -1] + [0] * 8}
            if likelihood == "everything"
            else {}
        )
        model = ts.SparseRegressor(prior, noise_df=4 if extras else None, draws=2, random_state=0).fit(
            X, y, **extras
        )
    posterior = model.posterior_
    draws, observed, found = posterior.run.draws, posterior.response.observed, held_out(posterior, 8)
    design = posterior.design.scores[:, posterior.design.selectable]
    for d in range(len(draws)):
        noise, bulk = np.exp(2 * draws.log_scales[d, :2])
        variances = (
            draws.backgrounds[d].astype(float) if draws.backgrounds.size else np.full(predictors, bulk)
        )
        variances[draws.members[draws.owners == d]] += draws.excess[draws.owners == d]
        signal = design * variances @ design.T + (25 * noise if observed.binary else 1e6)
        joint = signal + np.diag(noise / np.broadcast_to(observed.precisions(draws), (8, 10))[d])
        values = np.broadcast_to(observed.completed(draws), (8, 10))[d]
        for row in range(10):
            rest = np.arange(10) != row
            weights = np.linalg.solve(joint[np.ix_(rest, rest)], signal[rest, row])
            assert found.mean[d, row] == pytest.approx(weights @ values[rest], abs=1e-4)
            assert found.signal_variance[d, row] == pytest.approx(
                signal[row, row] - weights @ signal[rest, row], abs=1e-4
            )
