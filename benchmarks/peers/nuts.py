"""NUTS on the weak-sparse problem. It runs in the peers' environment, and answers in the file it is given.

PyMC's own sampler gets Bernoulli indicators and a Laplace density, as a user would first write them. nutpie
gets the indicators marginalised. Both get the horseshoes non-centred.
"""

import sys
import time

import numpy as np
import nutpie
import pymc as pm


def coefficients(prior, size, sampler):
    if prior == "spike and slab":
        rate = pm.Uniform("rate", 0, 0.07)
        if sampler == "nutpie":
            return pm.NormalMixture(
                "beta", w=pm.math.stack([1 - rate, rate]), mu=[0, 0], sigma=[0.06, 3], shape=size
            )
        return pm.Normal("beta", 0, 0.06 + (3 - 0.06) * pm.Bernoulli("active", rate, shape=size))
    if prior == "Laplace":
        scale = pm.Uniform("scale", 0.005, 0.1)
        if sampler == "nutpie":
            return pm.Deterministic("beta", scale * pm.Laplace("unit", 0, 1, shape=size))
        return pm.Laplace("beta", 0, scale, shape=size)
    sd = pm.HalfCauchy("scale", 0.01) * pm.HalfCauchy("local", 1, shape=size)
    if prior == "regularized horseshoe":
        sd = sd / pm.math.sqrt(1 + sd**2 / pm.InverseGamma("slab", 2, 8))
    return pm.Deterministic("beta", sd * pm.Normal("unit", shape=size))


def main(path):
    with np.load(path) as given:
        X, y, prior, sampler, draws = (given[name][()] for name in ("X", "y", "prior", "sampler", "draws"))
    start = time.perf_counter()
    with pm.Model() as model:
        noise = pm.Deterministic("noise", 0.15 * pm.math.sqrt(pm.ChiSquared("chi", 19) / 19))
        pm.Normal("y", pm.math.dot(X, coefficients(prior, X.shape[1], sampler)), noise, observed=y)
        quiet = {"chains": 4, "cores": 1, "draws": int(draws), "tune": 1000}
        if sampler == "nutpie":
            compiled = nutpie.compile_pymc_model(model)
            compiling, start = time.perf_counter() - start, time.process_time()
            trace = nutpie.sample(compiled, seed=1, progress_bar=False, save_warmup=False, **quiet)
        else:
            first_draw = []

            def note_first_draw(**_):
                if not first_draw:
                    first_draw.extend([time.perf_counter() - start, time.process_time()])

            quiet |= {"progressbar": False, "compute_convergence_checks": False, "nuts_sampler": "pymc"}
            trace = pm.sample(random_seed=1, callback=note_first_draw, **quiet)
            compiling, start = first_draw
    seconds = time.process_time() - start
    kept = np.dstack(
        [trace.posterior[name] for name in ("noise", "scale", "beta") if name in trace.posterior]
    )
    divergences = int(trace.sample_stats["diverging"].sum())
    np.savez(path, draws=kept, seconds=seconds, compiling=compiling, divergences=divergences)


if __name__ == "__main__":
    main(sys.argv[1])
