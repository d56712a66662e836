"""The report's plots, as images that need no other file."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import style
from matplotlib.figure import Figure

from thinslab.report import campaign_plots, check_plots, effect_plots

_STYLE = {
    "svg.fonttype": "none",  # the browser sets the text, so it has every script's letters
    "svg.hashsalt": "thinslab",  # the same fit gives the same file
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.edgecolor": "#6b7280",
    "axes.formatter.limits": (-4, 6),
}


class Picture(NamedTuple):
    title: str
    caption: str
    source: str


def picture(title: str, caption: str, draw: Callable[..., Any]) -> Picture:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure, svg = Figure(figsize=(4.5, 3.3), layout="constrained"), io.BytesIO()
        draw(ax=figure.add_subplot())
        figure.savefig(
            svg, format="svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return Picture(title, caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")


def pictures(model: Any, proposals: pd.DataFrame | None) -> list[Picture]:
    binary = model.loo().binary
    missed = "were put in the wrong class" if binary else "fell outside their 90% interval"
    calibrated = "Bars show what chance allows." if binary else "The band is what chance allows."
    planned = [
        (
            "Inclusion",
            "Correlated predictors share their probability. A dotted bar, if any, is that of the whole set.",
            effect_plots.inclusion,
        ),
        (
            "Effects",
            "Posterior means with 90% intervals, allowing for the chance of no effect.",
            effect_plots.effects,
        ),
        (
            "Predicted against observed",
            f"Each row is left out in turn. Orange diamonds {missed}.",
            check_plots.predicted,
        ),
        ("Calibration", f"Honest uncertainty follows the diagonal. {calibrated}", check_plots.calibration),
        (
            "Marginal posteriors",
            "A peak at zero is the chance of no strong effect. Heights are on a square-root scale.",
            effect_plots.marginals,
        ),
        ("Traces", "One colour for each chain. They should overlap, with no drift.", effect_plots.traces),
    ]
    made = [picture(title, caption, partial(plot, model)) for title, caption, plot in planned]
    if proposals is not None and proposals["lower"].notna().any():
        caption = "The proposed experiments in rank order, with what each is expected to give."
        made.append(picture("Proposals", caption, partial(campaign_plots.proposals, proposals)))
    return made
