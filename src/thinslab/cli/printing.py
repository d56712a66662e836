"""Results go to standard output, and notes to standard error."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd
    from rich.table import Table

    from thinslab.estimator.regressor import SparseRegressor

_FEWEST_SHOWN, _MOST_SHOWN = 10, 40
_ESTIMATES = ["mean", "sd", "lower", "upper", "probability", "chance_to_beat", "inclusion"]


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {_printable(note)}", err=True)


@contextmanager
def warnings_as_notes() -> Iterator[list[str]]:
    """Yield a list that, after the block, holds the text of its warnings."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        yield notes
    notes.extend(str(warning.message) for warning in caught)


def print_table(frame: "pd.DataFrame", out: Path | None) -> None:
    """Write CSV to the file, or else to standard output. A terminal is spared the estimates' last digits."""
    from thinslab.tables.writing import csv_text, write_csv

    if out is not None:
        write_csv(frame, out)
        return print_written(out)
    if _on_terminal():
        frame = frame.assign(**{name: frame[name].map(_shortened) for name in frame.filter(_ESTIMATES)})
    click.echo(csv_text(frame).encode(), nl=False)


def print_written(path: Path) -> None:
    click.echo(f"Wrote {path}.", err=True)


def _on_terminal() -> bool:
    return sys.stdout.isatty()


def _shortened(value: object) -> object:
    return float(f"{value:.5g}") if isinstance(value, float) else value


def print_fit(model: "SparseRegressor") -> None:
    """Print a fitted model's credible sets, strongest predictors, factors and convergence."""
    from rich.console import Console

    from thinslab.posterior.statements import account
    from thinslab.tables.names import counted

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    summary = model.summary()
    likely = int((summary["inclusion"] > 0.5).sum())
    shown = summary.head(min(max(likely + 3, _FEWEST_SHOWN), _MOST_SHOWN))
    console.print(
        f"{counted(model.n_rows_, 'row')}, {counted(len(summary), 'predictor')}: "
        f"{likely or 'none'} with inclusion above 0.5.\n"
    )
    for line in account(model.credible_sets()):
        console.print(_printable(line), soft_wrap=True)
    console.print()
    console.print(_predictors_table(shown, model))
    if len(shown) < len(summary):
        console.print(f"({len(summary) - len(shown):,} more; --json lists all.)")
    if len(model.factor_inclusion_):
        console.print()
        console.print(_factors_table(model.factor_inclusion_))
    console.print(f"\n{_legend(model)}\n{_convergence(model)}")


def _table(name: str, *numbers: str) -> "Table":
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    table.add_column(name, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _predictors_table(shown: "pd.DataFrame", model: "SparseRegressor") -> "Table":
    fragile = {name: f"rests on row {label}" for name, label in model.fragile_.items()}
    table = _table("predictor", "inclusion", "effect", "90% interval", *[""] * bool(fragile))
    for name, row in shown.iterrows():
        interval = f"{row['lower']:.3g} to {row['upper']:.3g}"
        cells = [str(name), f"{row['inclusion']:.2f}", f"{row['mean']:.3g}", interval]
        cells += [fragile.get(name, "")] * bool(fragile)
        table.add_row(*map(_printable, cells), style="bold" if row["inclusion"] > 0.5 else None)
    return table


def _factors_table(inclusion: "pd.Series") -> "Table":
    table = _table("factor", "inclusion")
    for name, probability in inclusion.sort_values(ascending=False, kind="stable").head(_MOST_SHOWN).items():
        table.add_row(_printable(str(name)), f"{probability:.2f}")
    return table


def _legend(model: "SparseRegressor") -> str:
    from thinslab.report.phrases import effect_scale

    strong = "" if model.min_effect_ is None else f" (above {model.min_effect_:.3g} per SD of the predictor)"
    scale = effect_scale(model.posterior_.response, "target")
    levels = "; a level is compared with the average level" if len(model.factor_inclusion_) else ""
    return (
        f"Inclusion is the probability of a strong effect{strong}.\n"
        f"An effect is the change in the {scale} per unit of the predictor{levels}."
    )


def _convergence(model: "SparseRegressor") -> str:
    diagnostics = model.diagnostics_
    verdict = "Converged" if diagnostics.converged else "NOT converged, so do not rely on these figures"
    return f"{verdict} (R-hat {diagnostics.max_rhat:.3f}, effective draws {diagnostics.min_ess:,.0f})."


def _printable(text: str) -> str:
    """Control characters from a user's file would be obeyed by the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
