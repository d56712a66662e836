"""A methods paragraph, written from what the fit actually did."""

import numpy as np
import pandas as pd

from thinslab import __version__
from thinslab.fitting import Fit
from thinslab.posterior.leave_one_out import LeaveOneOut
from thinslab.posterior.sensitivity import prior_name
from thinslab.report.phrases import number
from thinslab.tables.names import counted, listed

_PRIORS = {
    "SpikeSlab": "a spike-and-slab prior (a mixture of a narrow and a wide normal)",
    "SoftSpikeSlab": "a spike-and-slab prior with a Beta-distributed mixture weight for each predictor",
    "Laplace": "a Laplace (Bayesian lasso) prior",
    "Ridge": "a normal (ridge) prior",
    "Horseshoe": "a horseshoe prior",
    "RegularizedHorseshoe": "a regularized horseshoe prior",
}


def paragraph(
    fit: Fit, target: str, positive: str, loo: LeaveOneOut, sensitivity: pd.DataFrame | None
) -> str:
    sentences = [
        _model(fit, target, positive),
        _predictors(fit),
        _prior(fit),
        _noise(fit),
        _sampling(fit),
        _sets(fit),
    ]
    sentences.append(
        "Predictive performance was estimated by leave-one-out cross-validation, using Pareto-smoothed "
        "importance sampling with the coefficients integrated out"
        + f" and exact refits for {counted(int(loo.table['refitted'].sum()), 'observation')}"
        * bool(loo.table["refitted"].any())
        + f" (expected log predictive density {number(loo.elpd)}, standard error {number(loo.se, 2)})."
    )
    if sensitivity is not None:
        others = sensitivity.columns[1:-1]
        sentences.append(f"The analysis was repeated under {counted(len(others), 'alternative prior')}.")
    return " ".join(filter(None, sentences))


def _model(fit: Fit, target: str, positive: str) -> str:
    design, response = fit.posterior.design, fit.posterior.response
    transform, kind = response.transform, "probit" if response.binary else "linear"
    modelled = {
        "identity": f"the probability that {target} is {positive}" if response.binary else target,
        "log": f"the natural logarithm of {target}",
        "logit": f"the logit of {target} (bounds {transform.low:g} and {transform.high:g})",
    }[transform.kind]
    return (
        f"We modelled {modelled} by Bayesian {kind} regression"
        f"{' without an intercept' * (not design.intercept)} "
        f"on {counted(len(design.selectable), 'candidate predictor')} and "
        f"{counted(len(design.scores), 'observation')}, using thinslab {__version__}."
    )


def _predictors(fit: Fit) -> str:
    design, steps = fit.posterior.design, []
    if design.encoder.molecules:
        steps.append("molecules were represented by RDKit descriptors")
    if design.encoder.factors:
        steps.append("categorical variables were coded with one indicator per level")
    if design.encoder.pairs:
        steps.append("all pairwise products were included")
    if len(design.always):
        steps.append(f"{listed((design.names[at] for at in design.always), 12)} entered without shrinkage")
    scaled = "Predictors were standardised" if design.standardize else "Predictors were not standardised"
    return "; ".join([scaled, *steps]) + "."


def _prior(fit: Fit) -> str:
    prior = fit.settings.prior
    kind, stated = type(prior).__name__, prior_name(prior)
    settings = "that version's default hyperpriors" if stated == kind else f"the settings {stated}"
    if stated == "SpikeSlab":
        odds = fit.context.odds_of_active(None)
        settings += f", which expect {number(fit.context.predictors * odds / (1 + odds), 2)} strong effects"
    learnt = [
        f"{name.replace('_sd', ' SD').replace('_', ' ')} {number(float(np.median(draws)), 2)}"
        for name, draws in fit.posterior.hyper.items()
        if np.ptp(draws)
    ]
    medians = f" (posterior medians: {', '.join(learnt)})" * bool(learnt)
    return f"Coefficients had {_PRIORS.get(kind, f'the prior {kind}')}, with {settings}{medians}."


def _noise(fit: Fit) -> str:
    settings, response, draws = fit.settings, fit.posterior.response, fit.posterior.noise_sd
    if response.binary:
        return ""
    if np.ptp(draws):
        prior = "the default prior" if settings.noise_sd is None else f"the prior {settings.noise_sd!r}"
        floor = f", with a floor of {number(settings.noise_floor)}" if settings.noise_floor else ""
        scale = f"had {prior}{floor} (posterior median {number(float(np.median(draws)))})"
    else:
        scale = f"was fixed at {number(draws.flat[0])}"
    law = (
        "normal; their SD"
        if response.df is None
        else f"Student-t with {response.df:g} degrees of freedom; their scale"
    )
    sentences = [f"Residuals were {law} {scale}."]
    if response.sd is not None:
        sentences.append("Known measurement errors were added in quadrature.")
    if response.censored is not None and (count := np.count_nonzero(response.censored)):
        sentences.append(f"The likelihood allowed for {counted(int(count), 'censored observation')}.")
    return " ".join(sentences)


def _sampling(fit: Fit) -> str:
    run, seed = fit.posterior.run, fit.settings.random_state
    seeded = f", seed {seed}" if isinstance(seed, int) else ""
    return (
        f"The posterior was sampled by collapsed Markov chain Monte Carlo ({counted(run.chains, 'chain')} of "
        f"{run.diagnostics.sweeps:,} sweeps after warm-up{seeded}; largest R-hat "
        f"{run.diagnostics.max_rhat:.3f}, smallest effective sample size {run.diagnostics.min_ess:,.0f})"
        f"{'' if run.diagnostics.converged else ', which did not meet the convergence criteria'}."
    )


def _sets(fit: Fit) -> str:
    bar = fit.posterior.min_effect
    strong = "came from the slab" if bar is None else f"exceeded {number(bar)} per SD of the predictor"
    return (
        f"An effect counted as strong if it {strong}. We report 95% credible sets: groups of predictors with "
        "pairwise absolute correlation of at least 0.5 that hold at least one strong effect with posterior "
        "probability of at least 0.95."
    )
