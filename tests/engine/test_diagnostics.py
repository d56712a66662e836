import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from thinslab.engine.diagnostics import diagnose


@pytest.mark.parametrize("fault", ["none", "ties", "shifted", "wider"])
def test_they_are_arvizs_rank_normalised_figures(fault):
    draws = lfilter([1], [1, -0.8], np.random.default_rng(0).standard_t(3, (4, 500)))
    if fault == "ties":
        draws[np.abs(draws) < 2] = 0
    draws[0] = draws[0] * (3 if fault == "wider" else 1) + 2 * (fault == "shifted")
    found = diagnose(draws.reshape(-1, 1), 4, 500)
    assert found.max_rhat == pytest.approx(array_stats.rhat(draws))
    assert found.min_ess == pytest.approx(array_stats.ess(draws))
