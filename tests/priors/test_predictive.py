import numpy as np
import pytest
from scipy import stats

import thinslab as ts
from thinslab.priors.base import Context
from thinslab.priors.distributions import inverse_chi
from thinslab.priors.simulation import Marginal, scale_quantiles

DRAWS = 4000


def _regularized(rng):
    raw, slab = (0.3 * rng.standard_cauchy(DRAWS)) ** 2, 2**2 * 4 / rng.chisquare(4, DRAWS)
    return rng.normal(0, np.sqrt(raw * slab / (raw + slab)))


def _cut(rng):
    spike, slab = np.abs(rng.normal(0, 2, 9 * DRAWS)), rng.uniform(0, 2, 9 * DRAWS)
    return rng.normal(0, np.where(rng.random(9 * DRAWS) < 0.5, slab, spike))[spike < slab][:DRAWS]


TEXTBOOK = {
    ts.Ridge(0.7): lambda rng: rng.normal(0, 0.7, DRAWS),
    ts.Laplace(ts.Uniform(0.1, 2)): lambda rng: rng.laplace(0, rng.uniform(0.1, 2, DRAWS)),
    ts.Horseshoe(ts.HalfCauchy(0.1)): lambda rng: (
        rng.normal(0, 0.1, DRAWS) * rng.standard_cauchy((2, DRAWS)).prod(0)
    ),
    ts.RegularizedHorseshoe(0.3, slab_scale=2): _regularized,
    ts.SpikeSlab(ts.Uniform(0, 0.6), 0.06, 3): lambda rng: rng.normal(
        0, np.where(rng.random(DRAWS) < 0.3, 3, 0.06)
    ),
    ts.SoftSpikeSlab(1, 3, 0.06, 3): lambda rng: rng.normal(0, np.where(rng.random(DRAWS) < 0.25, 3, 0.06)),
    ts.SpikeSlab(0.5, ts.HalfNormal(2), ts.Uniform(0, 2)): _cut,
}


@pytest.mark.parametrize("prior", TEXTBOOK, ids=repr)
def test_draws_and_tails_match_the_textbook_definition(prior):
    direct = np.abs(TEXTBOOK[prior](np.random.default_rng(0)))
    drawn = ts.prior_predictive(prior, 1, target_sd=5, draws=DRAWS, random_state=1).largest
    assert stats.ks_2samp(drawn, direct).pvalue > 0.001
    shares = np.array([0.8, 0.4, 0.1])
    tail = Marginal.of(prior, Context(20, 1, 5.0)).tail(np.quantile(direct, 1 - shares))
    assert np.all(np.abs(tail - shares) < 4 * np.sqrt(shares * (1 - shares) / DRAWS))


def test_the_density_holds_far_into_the_tail():
    effects = np.array([0.05, 0.5, 5.0])
    density = Marginal.of(ts.Laplace(0.1), Context(20, 1, 1.0)).density(effects)
    np.testing.assert_allclose(density, stats.laplace.pdf(effects, scale=0.1), rtol=0.02)


@pytest.mark.parametrize(
    "given",
    [ts.Uniform(0.1, 3), ts.Beta(0.5, 0.7), ts.HalfNormal(2), ts.HalfCauchy(1e-3), ts.ScaledChi(2, 500)],
)
def test_scale_quantiles_match_scipy(given):
    levels = np.array([0.001, 0.3, 0.9, 0.999])
    np.testing.assert_allclose(
        scale_quantiles(given.as_scale(1.0), levels), given.as_scipy().ppf(levels), rtol=1e-3
    )


def test_the_slab_is_an_inverse_gamma():
    median = scale_quantiles(inverse_chi(2, 4), np.array([0.5]))[0]
    assert median**2 == pytest.approx(stats.invgamma(2, scale=8).median(), rel=1e-4)


@pytest.mark.parametrize("predictors", [200, 5000])
def test_the_default_expects_two_effects_however_many_predictors(predictors):
    counts = ts.prior_predictive(None, predictors, random_state=0).n_strong
    assert abs(counts.mean() - 2) < 4 * counts.sem()


def test_r2_follows_the_tables_correlations():
    copies = np.tile(np.arange(9.0)[:, None], 50)
    r2 = ts.prior_predictive(ts.Ridge(0.1), copies, noise_sd=1, random_state=0).r2
    assert stats.kstest(r2 / (1 - r2) / (50 * 0.1**2), stats.chi2(1).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "arguments", [(ts.Ridge(),), ("ridge", 5), (None, 0), (None, [["a"]]), (None, np.ones((3, 2)))]
)
def test_bad_input(arguments):
    with pytest.raises(ts.InputError):
        ts.prior_predictive(*arguments)
