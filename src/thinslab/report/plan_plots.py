"""The picture of a sample-size plan."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from thinslab.errors import InputError
from thinslab.report.canvas import GUIDE, STRONG, axes_or_new

_MEASURES = {
    "power": "chance of finding every effect",
    "false_discoveries": "false discoveries",
    "rmse": "RMSE on new measurements",
    "coverage": "coverage of 90% intervals",
}


def power_curve(plan: pd.DataFrame, ax: Axes | None = None, *, column: str = "power") -> Axes:
    """One column of a plan against the sample size, with two Monte Carlo standard errors either side."""
    if column not in _MEASURES:
        raise InputError(f"column must be one of {', '.join(_MEASURES)}, not {column!r}.")
    ax = axes_or_new(ax)
    ax.errorbar(plan.index, plan[column], 2 * plan[f"{column}_se"], marker="o", capsize=3, color=STRONG)
    ax.set(xlabel="rows measured", ylabel=_MEASURES[column])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if column == "power":
        ax.set_ylim(-0.03, 1.03)
        if "wanted_power" in plan.attrs:
            ax.axhline(plan.attrs["wanted_power"], color=GUIDE, linestyle="--", linewidth=1)
        if (enough := plan.attrs.get("smallest_n")) is not None:
            ax.axvline(enough, color=GUIDE, linestyle="--", linewidth=1)
            ax.set_title(f"{enough:,} rows reach a power of {plan.attrs['wanted_power']:.0%}")
    return ax
