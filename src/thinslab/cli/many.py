"""What `thinslab fit` does when --target is repeated, or is a pattern."""

import glob
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.beliefs import state_beliefs
from thinslab.cli.options import FitOptions, read_data, unfitted_model
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_notes, print_table
from thinslab.cli.scheduling import scheduler_option
from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_MOST_NOTES = 30


def many_targets(command: Callable[..., None]) -> Callable[..., None]:
    """Add --top and --scheduler to `fit`, and take over from it if there are several targets."""

    @click.option(
        "--top", type=click.IntRange(min=1), metavar="N", help="Of many targets, list N predictors each."
    )
    @scheduler_option
    @wraps(command)
    def dispatch(options: FitOptions, *, top: int | None, **given: Any) -> None:
        if (table := _several_targets(options)) is None:
            if top is not None:
                raise InputError("--top is for several targets. Repeat --target, or drop --top.")
            return command(options, **given)
        if any(value for name, value in given.items() if name not in ("out", "as_json")):
            raise InputError("Several targets give one table: use --out FILE.csv or --json, but no report.")
        return _fit_each(options, *table, top, given["out"], given["as_json"])

    return dispatch


def _several_targets(options: FitOptions) -> tuple["pd.DataFrame", "pd.DataFrame", list[str]] | None:
    """The predictors, the targets and notes; None if --target is one column's name, like `conc [mM]`."""
    patterns = options.all_targets
    if len(patterns) == 1 and not glob.has_magic(patterns[0]):
        return None
    from thinslab.lab.targets import matching_columns
    from thinslab.tables.names import locate
    from thinslab.tables.reading import read_table

    frame = read_data(options, None, *patterns)
    outcomes = frame
    if options.targets is not None:  # its other columns are outcomes too, unless --always asks for them
        own = read_table(options.targets, decimal=options.decimal, expect=patterns).columns
        outcomes = frame.loc[:, frame.columns.isin(own)]
    names = list(outcomes.columns)
    if len(patterns) == 1 and locate(patterns, names) != [-1]:
        return None
    targets = matching_columns(patterns, names)
    asked = {names[at] for at in locate([*options.always, *options.use, *options.smiles], names) if at >= 0}
    spare = [] if options.targets is None else [name for name in names if name not in asked]
    return frame.drop(columns=[*targets, *spare]), frame[targets], frame.attrs["notes"]


def _fit_each(
    options: FitOptions,
    X: "pd.DataFrame",
    Y: "pd.DataFrame",
    notes: list[str],
    top: int | None,
    out: Path | None,
    as_json: bool,
) -> None:
    from thinslab.lab.checkpoint import Checkpoint
    from thinslab.lab.many import fit_many

    check_outputs(options.inputs, out=out)
    if options.sd is not None:
        raise InputError("--sd gives the errors of one target. Fit that target alone.")
    model = unfitted_model(options)
    print_notes([*notes, *state_beliefs(options, model, X[Y.notna().any(axis=1)])])
    folder = None if out is None else out.with_name(f"{out.name}.unfinished")
    table = fit_many(X, Y, model, top=top, checkpoint=folder, classes=options.allows_classes)
    failed = table[table["error"].notna()]
    if len(failed) == Y.shape[1]:
        raise InputError(
            f"No target could be fitted. {failed['target'].iloc[0]!r}: {failed['error'].iloc[0]}"
        )
    print_notes([*_grouped(table.attrs["notes"]), *_tally(table, failed, Y.shape[1])])
    if as_json:
        click.echo(table.to_json(orient="records", indent=2, double_precision=15))
    if out is not None or not as_json:
        print_table(table.set_index("target"), out)
    if folder is not None and failed.empty:
        Checkpoint(folder).remove()


def _grouped(notes: dict[str, list[str]]) -> list[str]:
    """Each note once, with the targets that it is about."""
    from thinslab.tables.names import listed

    about: dict[str, list[str]] = {}
    for target, texts in notes.items():
        for text in texts:
            about.setdefault(text, []).append(target)
    lines = [
        text if len(some) == len(notes) > 1 else f"{listed(some, 3)}: {text}" for text, some in about.items()
    ]
    spare = len(lines) - _MOST_NOTES
    return lines[:_MOST_NOTES] + [f"{spare:,} more notes; fit a target alone to see all of its own."] * (
        spare > 0
    )


def _tally(table: "pd.DataFrame", failed: "pd.DataFrame", count: int) -> list[str]:
    from thinslab.tables.names import counted, listed

    lines = [f"{row.target!r} failed: {row.error}" for row in failed.head(_MOST_NOTES).itertuples()]
    if len(rough := table["target"][~table["converged"] & table["error"].isna()].unique()):
        lines.append(f"Not converged, so only rough: {listed(rough)}.")
    resumed = f", {table.attrs['resumed']:,} of them in an earlier run" * bool(table.attrs["resumed"])
    return [*lines, f"Fitted {count - len(failed):,} of {counted(count, 'target')}{resumed}."]
