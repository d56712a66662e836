"""Findings in words. The terminal, the notebook and the report all say them this way."""

from typing import TYPE_CHECKING

from thinslab.tables.names import counted, listed

if TYPE_CHECKING:
    from thinslab.posterior.sets import CredibleSet, CredibleSets

SCOPE = (
    "This is a small set that predicts the target, not a list of everything correlated with it, "
    "and it does not show cause."
)


def percent(probability: float) -> str:
    """Rounded down, so that a miss never reads as 95%; and draws cannot show certainty."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.995 else f"{int(100 * probability + 1e-9)}%"


def at_least(correlation: float) -> str:
    return f"{int(100 * correlation + 1e-6) / 100:.2f}"


def line(found: "CredibleSet") -> str:
    subject = listed(found.names, 6)
    if found.factor is not None:
        subject = f"{listed([found.factor])} (levels {subject})"
    elif len(found) > 1:
        subject = f"one of {len(found)} ({subject}; |r| at least {at_least(found.min_correlation)})"
    return f"{subject}: {percent(found.probability)}"


def stand_ins(found: "CredibleSet", most: int = 4) -> str:
    pairs = list(found.stand_ins.items())
    shown = ", ".join(f"{listed([name])} (r = {r:.2f})" for name, r in pairs[:most])
    return f"{shown} and {len(pairs) - most:,} more" if len(pairs) > most else shown


def why_nothing(sets: "CredibleSets") -> str:
    opening = f"No predictor, and no group of correlated predictors, reaches {100 * sets.coverage:g}%."
    if sets.nearest_misses and sets.nearest_misses[0].probability > 0.5:
        return (
            f"{opening} There is a lead, but {counted(sets.rows, 'row')} cannot rule out chance or other "
            "predictors. More rows are needed."
        )
    return (
        f"{opening} None is even likelier than not: any effects are too small, or shared among too many "
        f"predictors, for {counted(sets.rows, 'row')} to single out."
    )


def account(sets: "CredibleSets") -> list[str]:
    """Everything about the sets, as lines of plain text."""
    if sets or sets.factors:
        lines = [f"What matters ({100 * sets.coverage:g}% credible sets):", *_entries(sets)]
        lines += [f"  some level of {listed([name])}: {percent(p)}" for name, p in sets.factors.items()]
    else:
        lines = [why_nothing(sets)]
    if misses := sets.nearest_misses:
        lines += [f"Nearest miss{'es' * (len(misses) > 1)} (not established):", *_entries(misses)]
    return [*lines, SCOPE] if sets or sets.factors else lines


def _entries(sets: "list[CredibleSet]") -> list[str]:
    lines = []
    for found in sets:
        lines.append(f"  {line(found)}")
        if found.stand_ins:
            lines.append(f"    correlated stand-ins: {stand_ins(found)}")
        if found.rests_on is not None:
            lines.append(f"    rests on one row, {listed([found.rests_on])}")
    return lines
