"""What a sampler's run is worth: its worst coordinate's effective samples per CPU-second."""

import time
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats


@dataclass
class Result:
    sampler: str
    draws: np.ndarray  # (chain, draw, coordinate): the noise SD, any global scale, then the coefficients
    seconds: float  # of CPU, warm-up included
    compiling: float = 0.0
    divergences: int = 0

    def __post_init__(self):
        series = np.moveaxis(self.draws, 2, 0).astype(float)
        self.rhat, self.ess = np.nanmax(array_stats.rhat(series)), array_stats.ess(series)
        self.means, self.sds = series.mean(axis=(1, 2)), series.std(axis=(1, 2))
        self.errors = self.sds / np.sqrt(self.ess)
        self.converged, self.least_ess = self.rhat <= 1.01, self.ess.min()
        if not self.converged:  # judge it by the spread between its chains, if that is kinder to it
            between = series.mean(axis=2).var(axis=1, ddof=1) / series.shape[1]
            self.least_ess = max(self.least_ess, np.min(self.sds**2 / between))
        self.rate = self.least_ess / self.seconds

    def line(self, ours):
        gap = np.max(np.abs(self.means - ours.means) / np.hypot(self.errors, ours.errors))
        return (
            f"  {self.sampler:10} {self.rate:10,.2f} ESS/s  thinslab is {ours.rate / self.rate:7,.1f}×  "
            f"ESS {self.least_ess:6,.0f}  R-hat {self.rhat:.3f}  divergences {self.divergences:4}  "
            f"CPU {self.seconds:6.1f} s  compiling {self.compiling:4.1f} s  largest gap in means {gap:.1f} SE"
        )


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def thinslab_result(model, X, y):
    """The whole `fit` is timed: preparation, search, warm-up and checks."""
    draws = model.draws
    model.set_params(draws=10, n_jobs=1).fit(X, y)
    _, seconds = timed(model.set_params(draws=draws).fit, X, y)
    posterior = model.posterior_
    scales = [posterior.hyper[name] for name in ("global_scale", "scale") if name in posterior.hyper]
    return Result("thinslab", np.dstack([posterior.noise_sd, *scales, posterior.coef]), seconds)
