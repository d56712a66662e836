"""Putting the report together. Templates escape everything, so a user's text stays text."""

from typing import Any

import jinja2
import numpy as np
import pandas as pd

from thinslab import __version__
from thinslab.errors import InputError
from thinslab.files import StrPath, replacing
from thinslab.fitting import Fit
from thinslab.posterior import statements
from thinslab.posterior.sensitivity import alternatives, prior_name
from thinslab.posterior.summary import central_interval, ranking
from thinslab.posterior.table_notes import table_notes
from thinslab.report import answer, methods, trust
from thinslab.report.phrases import effect_scale, number
from thinslab.tables.names import counted, listed
from thinslab.tables.writing import check_output

_LISTED_PREDICTORS = 15
_REFIT_BUDGET = 5e9  # cells visited by the sweeps of one refit: several seconds

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("thinslab.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"number": number, "percent": statements.percent, "counted": counted, "listed": listed}
_templates.globals |= {"statements": statements, "version": __version__}


def write_report(model: Any, path: StrPath, proposals: pd.DataFrame | None, target: str | None) -> None:
    from thinslab.report.figures import pictures

    fit, content = model.fit_, _findings(model, target)
    check_output(path, [])
    _check_proposals(proposals)
    loo, priors = model.loo(), _affordable_priors(fit)
    sensitivity = model.sensitivity(priors) if priors else None
    page = _templates.get_template("report.html").render(
        content,
        headline=answer.headline(content["sets"], content["target"], loo),
        prediction=answer.prediction(loo),
        checks=trust.checks(fit, content["sets"], loo, sensitivity),
        proposals=proposals,
        positive=_positive(model),
        said=model.notes_,
        pictures=pictures(model, proposals),
        strongest=_strongest(fit),
        selected=model.select(),
        fragile=fit.fragile,
        scale=effect_scale(fit.posterior.response, content["target"]),
        sensitivity=sensitivity,
        priors={name: prior_name(prior) for name, prior in priors.items()},
        notes=table_notes(model.notes_, fit.posterior, fit.outliers, fit.fragile),
        methods=methods.paragraph(fit, content["target"], _positive(model), loo, sensitivity),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="backslashreplace")


def notebook_summary(model: Any) -> str:
    return _templates.get_template("notebook.html").render(
        _findings(model, None), name=type(model).__name__, diagnostics=model.diagnostics_, notes=model.notes_
    )


def _findings(model: Any, target: str | None) -> dict[str, Any]:
    posterior, sets = model.posterior_, model.credible_sets()
    target = str(target or getattr(model, "target_name_", None) or "the target")
    return {
        "target": target,
        "sets": sets,
        "findings": [answer.Finding.of(found, posterior, target, _positive(model)) for found in sets],
        "misses": [
            answer.Finding.of(found, posterior, target, _positive(model)) for found in sets.nearest_misses
        ],
        "rows": len(posterior.design.scores),
        "predictors": posterior.size,
    }


def _positive(model: Any) -> str:
    """The class whose chance a classifier gives."""
    return listed(model.classes_[1:].tolist()) if model.posterior_.response.binary else ""


def _check_proposals(proposals: Any) -> None:
    if proposals is not None and not (
        isinstance(proposals, pd.DataFrame) and {"lower", "upper"} <= {*proposals}
    ):
        raise InputError("proposals must be the frame that `propose` returned, or None.")


def _affordable_priors(fit: Fit) -> dict[str, Any]:
    """The alternatives that keep a report quick. Arithmetic is counted, not seconds, so a report repeats."""
    run, (rank, size) = fit.posterior.run, fit.posterior.design.rotation.rows.shape
    cost = max(run.chains * run.diagnostics.sweeps, 2000) * rank * size
    equal_noise = not fit.posterior.response.observed.unequal
    return {
        name: prior
        for name, prior in alternatives(fit.settings.prior, fit.context).items()
        if cost * (1 if prior.has_indicator and equal_noise else rank + 30) <= _REFIT_BUDGET
    }


def _strongest(fit: Fit) -> pd.DataFrame:
    """The top of the summary, without the cost of every other predictor's interval."""
    posterior = fit.posterior
    count = np.clip(np.sum(posterior.inclusion > 0.5), _LISTED_PREDICTORS, 200)
    shown = ranking(posterior)[:count]
    lower, upper = central_interval(np.ascontiguousarray(posterior.coef_of(shown).T), 0.9)
    columns = {"inclusion": posterior.inclusion[shown], "mean": posterior.mean_coef[shown]}
    columns |= {"lower": lower, "upper": upper, "always": np.isin(shown, posterior.design.always)}
    return pd.DataFrame(columns, [posterior.design.names[at] for at in shown])
