"""The options that say what is known before the fit, and the priors that follow from them."""

import re
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from thinslab.cli.options import FitOptions
    from thinslab.estimator.base import SparseModel

_POSITIVE = click.FloatRange(min=0, min_open=True)
_SIZES = ("effect_size", "negligible", "weak_sd", "residual_sd")
_ARGUMENT = re.compile(rf"(?<![\w'-])({'|'.join(_SIZES)}|expected_active|repeatability|response_range)\b")
_DECIMAL = re.compile(r"\d+\.\d+(e[+-]\d+)?")
_HOLDING_OUT = ("compare", "backtest")

BELIEF_OPTIONS = [
    click.option("--expected-active", type=_POSITIVE, metavar="K", help="About how many predictors matter."),
    click.option(
        "--effect-size",
        type=_POSITIVE,
        metavar="SIZE",
        help="About how large their effects are, in the target's units per SD of the predictor.",
    ),
    click.option(
        "--negligible", type=_POSITIVE, metavar="SIZE", help="An effect below this does not matter."
    ),
    click.option("--weak-sd", type=_POSITIVE, metavar="SD", help="About how large the other effects are."),
    click.option(
        "--noise-floor",
        "--repeatability",
        type=_POSITIVE,
        metavar="SD",
        help="How well the instrument repeats.",
    ),
    click.option(
        "--residual-sd",
        type=_POSITIVE,
        metavar="SD",
        help="How much of the target the strong effects leave unexplained.",
    ),
    click.option(
        "--response-range",
        type=(float, float),
        metavar="LOW HIGH",
        help="About what the target spans; sets the prior's scale, and is no limit.",
    ),
    click.option("--lasso-scale", is_flag=True, help="Set --prior laplace from a cross-validated lasso."),
]


def state_beliefs(
    options: "FitOptions", model: "SparseModel", X: "pd.DataFrame", y: Any = None, pool: Any = None
) -> list[str]:
    """Give the model the priors that the options describe, and return notes that say what they are."""
    from thinslab.posterior.sensitivity import prior_name
    from thinslab.priors.catalogue import prior_kind

    kind: Any = prior_kind(options.prior)
    count = {} if options.expected_active is None else {"expected_active": options.expected_active}
    sized = options.response_range or options.lasso_scale or any(getattr(options, name) for name in _SIZES)
    if not sized and count.keys() <= {field.name for field in fields(kind)}:
        model.set_params(prior=kind(**count))
        return []
    try:
        belief = _elicited(options, model, X, y, pool)
    except InputError as error:
        raise InputError(_ARGUMENT.sub(lambda found: f"--{found[0].replace('_', '-')}", str(error))) from None
    params = model.get_params(deep=False)
    model.set_params(**(stated := {name: value for name, value in belief.items() if name in params}))
    said = ", ".join(
        f"{name}={prior_name(value) if name == 'prior' else value}" for name, value in stated.items()
    )
    return [f"Priors: {_DECIMAL.sub(lambda found: f'{float(found[0]):.4g}', said)}.", *belief.notes]


def _elicited(options: "FitOptions", model: "SparseModel", X: "pd.DataFrame", y: Any, pool: Any) -> Any:
    from thinslab import elicit, fitting
    from thinslab.tables.target import TargetTransform

    if options.lasso_scale and (y is None or click.get_current_context().info_name in _HOLDING_OUT):
        raise InputError("--lasso-scale reads the whole of one target, so it suits only a plain fit to one.")
    design, _ = fitting.prepare(X, model.features, model.always, True, True, pool)
    transform = TargetTransform.of(model.get_params(deep=False).get("transform"))
    return elicit(
        options.prior,
        n_predictors=len(design.selectable),
        n_samples=len(X),
        expected_active=options.expected_active,
        repeatability=options.noise_floor,
        response_range=options.response_range and tuple(transform.forward(options.response_range).tolist()),
        lasso=(design.scores, transform.forward(y)) if options.lasso_scale else None,
        **{name: getattr(options, name) for name in _SIZES},
    )
