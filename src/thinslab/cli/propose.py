"""`thinslab propose`: what to measure next, and whether to go on."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.options import (
    INPUT_FILE,
    OUTPUT_FILE,
    Command,
    FitOptions,
    fit_options,
    sheet_and_model,
    with_options,
)
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_notes, print_table, print_written, warnings_as_notes
from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from thinslab.lab.proposals import Request
    from thinslab.tables.sheet import Sheet

_SEEKING = [
    click.option(
        "--batch",
        type=click.IntRange(min=1),
        default=5,
        metavar="N",
        help="Experiments in a batch (default 5).",
    ),
    click.option(
        "--minimize",
        is_flag=True,
        help="Seek the lowest result, not the highest; of two classes, the first in sorted order.",
    ),
    click.option("--aim", type=float, metavar="VALUE", help="Seek the result nearest to this value."),
    click.option(
        "--margin",
        type=click.FloatRange(min=0),
        default=0.0,
        metavar="X",
        help="The least improvement worth having, for the stopping figure (default 0).",
    ),
    click.option(
        "--strategy",
        metavar="NAME",
        help="balanced (the default); best, for the single best; many, for many good ones; thompson; "
        "or learn, for which predictors matter.",
    ),
]


def seeking_options(command: Command) -> Command:
    """Add --batch, --minimize, --aim, --margin and --strategy."""
    return with_options(_SEEKING, command)


def goal_of(minimize: bool, aim: float | None) -> str | float:
    if minimize and aim is not None:
        raise InputError("--minimize and --aim are two goals. Choose one.")
    return aim if aim is not None else "min" if minimize else "max"


@click.command("propose")
@fit_options
@click.option("--candidates", type=INPUT_FILE, help="Second file of experiments that you could run.")
@seeking_options
@click.option(
    "--out", type=OUTPUT_FILE, metavar="FILE.csv", help="Write to this file, not to standard output."
)
@click.option(
    "--report", type=OUTPUT_FILE, metavar="FILE.html", help="Also write a report, with the proposals."
)
def command(
    options: FitOptions,
    candidates: Path | None,
    batch: int,
    minimize: bool,
    aim: float | None,
    margin: float,
    strategy: str | None,
    out: Path | None,
    report: Path | None,
) -> None:
    """Choose the next experiments, and say whether to go on.

    Rows of DATA with an empty target cell are the candidates. Type `pending` there while a row is being
    measured, then its result, or any other word if it failed, and run the command again.
    """
    from thinslab.lab.campaign import propose_from_sheet
    from thinslab.lab.proposals import Request

    request = Request.of(batch, goal_of(minimize, aim), strategy, margin)
    check_outputs([*options.inputs, candidates], out=out, report=report)
    sheet, model = sheet_and_model(options)
    with warnings_as_notes() as warned:
        proposals = propose_from_sheet(sheet, _read_candidates(candidates, options, sheet), model, request)
    fitted = proposals.attrs["stopping_chance"] is not None
    print_notes(dict.fromkeys([*proposals.attrs["notes"], *warned]))
    print_table(proposals, out)
    if fitted:
        click.echo(_verdict(proposals, request), err=True)
    if report and fitted:
        model.notes_[:] = list(dict.fromkeys([*sheet.notes, *model.notes_]))
        model.report(report, proposals, target=str(sheet.y.name))
        print_written(report)
    elif report:
        print_notes([f"{report} was not written: there is no fit to report yet."])


def _read_candidates(path: Path | None, options: FitOptions, sheet: "Sheet") -> "pd.DataFrame | None":
    from thinslab.tables.reading import read_table

    if path is None:
        return None
    reading: dict[str, Any] = {"transpose": options.transpose, "decimal": options.decimal}
    return read_table(path, expect=[*sheet.X.columns, sheet.y.name], likely_id=sheet.X.index.name, **reading)


def _verdict(proposals: "pd.DataFrame", request: "Request") -> str:
    from thinslab.posterior.statements import percent
    from thinslab.tables.names import listed

    chance, best = proposals.attrs["stopping_chance"], proposals.attrs["best"]
    event = (
        f"is {listed([proposals.attrs['sought']])}" if best is None else f"beats the best so far ({best:g})"
    )
    margin = f" by more than {request.margin:g}" if request.margin else ""
    return f"Stopping figure: the chance that any remaining candidate {event}{margin} is {percent(chance)}."
