"""Every prior against the lasso on the weak-sparse problem: python examples/weak_sparse_study.py

It writes study.md, study.csv and four figures. Twenty (or twelve) rows, 202 independent predictors, two
strong effects (0.9 and 2.1), 200 weak ones of SD 0.01, and noise of SD 0.05.
"""

import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from scipy.stats import norm

import thinslab as ts
from thinslab.priors.lasso import cross_validated_lasso
from thinslab.progress import progress_bar

SIZES, STRONG, RESIDUAL_SD, TEST_ROWS, LEVEL = (20, 12), [0.9, 2.1], 0.15, 200, 0.9
MIN_EFFECT = 0.2  # what counts as a discovery under a continuous prior
PRIORS = {
    "ridge": ts.Ridge(),
    "Laplace": ts.Laplace(ts.Uniform(0.007, 0.02)),
    "spike 0.06": ts.SpikeSlab(ts.Uniform(0, 0.07), spike_sd=0.06, slab_sd=3),
    "soft spike 0.06": ts.SoftSpikeSlab(a=0.16, b=16, spike_sd=0.06, slab_sd=3),
    "spike 0.01": ts.SpikeSlab(ts.Uniform(0, 0.07), spike_sd=0.01, slab_sd=3),
    "horseshoe": ts.Horseshoe(ts.HalfCauchy(0.01)),
    "regularized horseshoe": ts.RegularizedHorseshoe(ts.HalfCauchy(0.01), slab_scale=2, slab_df=4),
}
BAYESIAN = [*PRIORS, "default"]
RESAMPLED = {"lasso bootstrap": ts.baselines.lasso_bootstrap, "data splitting": ts.baselines.data_splitting}
PICTURED = ["Laplace", "spike 0.06", "spike 0.01", "horseshoe", "default"]
COLUMNS = {
    "rmse": ("RMSE", ".2f"),
    "coverage": ("prediction coverage", ".0%"),
    "effect_coverage": ("effect coverage", ".0%"),
    "true": ("true discoveries", ".2f"),
    "false": ("false discoveries", ".2f"),
    "converged": ("converged", ".0%"),
    "seconds": ("CPU seconds", ".2f"),
}


def problem(n, seed):
    """Training rows, then test rows. The smaller study is the first rows of the larger."""
    X, y, _ = ts.make_weak_sparse(max(SIZES) + TEST_ROWS, strong=STRONG, random_state=seed)
    X = pd.DataFrame(X).add_prefix("x")
    return X[:n], y[:n], X[-TEST_ROWS:], y[-TEST_ROWS:]


def fitted(method, X, y, seed):
    if method == "default":
        return ts.SparseRegressor(n_jobs=1, random_state=seed).fit(X, y)
    plain = {"fit_intercept": False, "standardize": False, "n_jobs": 1, "random_state": seed}
    noise = ts.ScaledChi(RESIDUAL_SD, df=len(y) - 1)
    return ts.SparseRegressor(PRIORS[method], noise_sd=noise, min_effect=MIN_EFFECT, **plain).fit(X, y)


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def predictive_scores(mean, lower, upper, y):
    return {"rmse": np.sqrt(np.mean((mean - y) ** 2)), "coverage": np.mean((lower < y) & (y < upper))}


def discoveries(found):
    return {"true": np.sum(found[:2]), "false": np.sum(found[2:])}


def effect_coverage(table):
    """A strong effect with no interval is not covered."""
    strong = table.loc[["x0", "x1"]]
    return {"effect_coverage": np.mean(strong.lower.lt(STRONG) & strong.upper.gt(STRONG))}


def score(method, n, seed):
    X, y, X_test, y_test = problem(n, seed)
    if method in RESAMPLED:
        table, seconds = timed(RESAMPLED[method], X, y, LEVEL, random_state=seed)
        table = table.loc[X.columns]
        scores = effect_coverage(table) | discoveries((table.lower.gt(0) | table.upper.lt(0)).to_numpy())
    elif method == "lasso":
        lasso, seconds = timed(cross_validated_lasso, X, y, seed)
        mean = lasso.predict(X_test)
        reach = norm.ppf((1 + LEVEL) / 2) * np.sqrt(lasso.mse_path_.mean(axis=1).min())
        scores = predictive_scores(mean, mean - reach, mean + reach, y_test) | discoveries(lasso.coef_ != 0)
        scores |= {f"x{j}": lasso.coef_[j] for j in range(3)}
    else:
        model, seconds = timed(fitted, method, X, y, seed)
        new = model.predict_table(X_test, LEVEL)
        scores = predictive_scores(new["mean"], new.lower, new.upper, y_test) | discoveries(
            model.inclusion_ > 0.5
        )
        scores |= effect_coverage(model.summary(LEVEL))
        scores |= {"converged": float(model.diagnostics_.converged), "inclusion": model.inclusion_[0]}
    return {"n": n, "method": method, "seed": seed, "seconds": seconds} | scores


def score_all(datasets, jobs):
    tasks = [
        (m, n, seed) for n in SIZES for m in [*BAYESIAN, "lasso", *RESAMPLED] for seed in range(datasets)
    ]
    rows = []
    with progress_bar("Fitting") as report:
        for row in Parallel(jobs, return_as="generator")(delayed(score)(*task) for task in tasks):
            rows.append(row)
            report(len(rows), len(tasks))
    return pd.DataFrame(rows)


def as_markdown(results):
    """Means over the data sets, but the median time, as a process's first fit also loads the sampler."""
    lines = []
    for n, of_size in results.groupby("n", sort=False):
        lines += [f"| n = {n} | {' | '.join(title for title, _ in COLUMNS.values())} |", "|---" * 8 + "|"]
        for method, rows in of_size.groupby("method", sort=False):
            typical = rows[list(COLUMNS)].mean()
            typical["seconds"] = rows.seconds.median()
            cells = [
                "" if np.isnan(typical[c]) else format(typical[c], form) for c, (_, form) in COLUMNS.items()
            ]
            cells[0] += f" ± {rows.rmse.sem():.3f}" if cells[0] else ""
            lines.append(f"| {method} | {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


def panels(rows, columns, height, **shared):
    figure = Figure((11, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def draw_priors():
    figure, axes = panels(1, 3, 3.6)
    shown = {"ridge": ts.Ridge(0.16)} | {name: PRIORS[name] for name in PICTURED[:-1]}
    ts.plots.prior_density(shown, 202, limit=3, ax=axes[0])
    ts.plots.prior_tails(shown, 202, limit=3, ax=axes[1])
    ts.plots.prior_tradeoff(shown, 202, n_samples=20, residual_sd=RESIDUAL_SD, limit=3, ax=axes[2])
    axes[0].get_legend().remove()
    axes[1].get_legend().remove()
    axes[2].get_legend().set(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def draw_marginals(models, results):
    figure, axes = panels(len(SIZES), 3, 5, sharex="col")
    truths = [
        ("effect of 0.9", 0.9, (-0.3, 1.5)),
        ("effect of 2.1", 2.1, (-0.3, 2.7)),
        ("a weak effect", 0, (-0.3, 0.3)),
    ]
    for n, row in zip(SIZES, axes, strict=True):
        lasso = results[(results.n == n) & (results.method == "lasso")]
        for j, (ax, (title, truth, limits)) in enumerate(zip(row, truths, strict=True)):
            draws = [lasso[f"x{j}"], *(models[m, n].posterior_.coef[..., j].ravel() for m in PICTURED)]
            for place, values in enumerate(draws):
                heights, edges = np.histogram(values, np.linspace(*limits, 61) + np.ptp(limits) / 120)
                top = -place + 0.9 * heights / max(heights.max(), 1)
                ax.stairs(top, edges, baseline=-place, fill=True, color="C0" if place else "0.6")
            ax.axvline(truth, color="k", linewidth=0.8)
            ax.set_yticks(
                0.3 - np.arange(len(draws)),
                ["lasso, all data sets", *PICTURED] if j == 0 else [""] * len(draws),
            )
            ax.set_title(f"{title}, n = {n}", fontsize="medium")
    return figure


def draw_predictions(models):
    figure, axes = panels(len(SIZES), 1 + len(PICTURED), 4.2, sharex=True, sharey=True)
    for n, row in zip(SIZES, axes, strict=True):
        X, y, X_test, y_test = problem(n, 0)
        row[0].plot(y_test[:40], cross_validated_lasso(X, y).predict(X_test[:40]), ".", color="0.4")
        for ax, method in zip(row[1:], PICTURED, strict=True):
            new = models[method, n].predict_table(X_test[:40], LEVEL)
            ax.vlines(y_test[:40], new.lower, new.upper, alpha=0.4)
            ax.plot(y_test[:40], new["mean"], ".")
        for ax, method in zip(row, ["lasso", *PICTURED], strict=True):
            ax.axline((0, 0), slope=1, color="k", linewidth=0.8)
            ax.set_title(f"{method}, n = {n}", fontsize="medium")
    figure.supxlabel("measured")
    figure.supylabel("predicted")
    return figure


def draw_inclusion(models, results):
    figure, axes = panels(len(SIZES), 3, 4.6)
    spikes = ["spike 0.06", "spike 0.01"]
    for n, row in zip(SIZES, axes, strict=True):
        for ax, method in zip(row, spikes, strict=False):
            ts.plots.inclusion(models[method, n], ax, predictors=6).set_title(
                f"{method}, n = {n}", fontsize="medium"
            )
        chances = [results.inclusion[(results.n == n) & (results.method == method)] for method in spikes]
        row[2].hist(chances, 10, range=(0, 1), label=spikes)
        row[2].set(xlabel="inclusion of the 0.9 effect", ylabel="data sets")
        row[2].legend(frameon=False)
    return figure


@click.command(help=__doc__)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="study", help="Folder to write."
)
@click.option("--datasets", type=click.IntRange(min=1), default=100, help="Data sets for each size (100).")
@click.option("--jobs", type=int, default=-1, help="Processes (by default, one for each core).")
def main(out, datasets, jobs):
    out.mkdir(parents=True, exist_ok=True)
    models = {(method, n): fitted(method, *problem(n, 0)[:2], 0) for method in PICTURED for n in SIZES}
    results = score_all(datasets, jobs)
    results.to_csv(out / "study.csv", index=False)
    (out / "study.md").write_text(as_markdown(results), encoding="utf-8")
    click.echo(as_markdown(results))
    figures = {
        "priors": draw_priors(),
        "marginals": draw_marginals(models, results),
        "predictions": draw_predictions(models),
        "inclusion": draw_inclusion(models, results),
    }
    for name, figure in figures.items():
        figure.savefig(out / f"study-{name}.png", dpi=80)


if __name__ == "__main__":
    main()
