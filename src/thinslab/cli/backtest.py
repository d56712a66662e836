"""`thinslab backtest`: whether the proposals would have helped on your own results."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.options import OUTPUT_FILE, FitOptions, fit_options, sheet_and_model
from thinslab.cli.outputs import check_outputs, save_picture
from thinslab.cli.printing import print_notes, print_table
from thinslab.cli.propose import goal_of, seeking_options
from thinslab.cli.scheduling import scheduler_option

if TYPE_CHECKING:
    from thinslab.lab.backtest import Backtest

_COUNT = click.IntRange(min=1)


@click.command("backtest")
@fit_options
@scheduler_option
@seeking_options
@click.option(
    "--initial", type=_COUNT, default=10, metavar="N", help="Random rows to begin with (default 10)."
)
@click.option("--rounds", type=_COUNT, default=8, metavar="N", help="Batches in a campaign (default 8).")
@click.option("--starts", type=_COUNT, default=10, metavar="N", help="Campaigns to average (default 10).")
@click.option("--top", type=_COUNT, metavar="N", help="Rows that count as the best (default up to 20).")
@click.option("--out", type=OUTPUT_FILE, metavar="FILE.csv", help="Also write every round of every campaign.")
@click.option(
    "--plot", type=OUTPUT_FILE, metavar="FILE.png", help="Also draw the campaigns: PNG, SVG or PDF."
)
def command(
    options: FitOptions,
    minimize: bool,
    aim: float | None,
    out: Path | None,
    plot: Path | None,
    **campaign: Any,
) -> None:
    """Test whether the proposals would have helped on your results.

    Campaigns are replayed on the measured rows of DATA, against a greedy lasso and random picks. Each result
    is hidden until its row is picked.
    """
    from thinslab.lab.backtest import backtest

    goal = goal_of(minimize, aim)
    check_outputs(options.inputs, out=out, plot=plot)
    sheet, model = sheet_and_model(options)
    sheet.require_measurements()
    if sheet.errors:
        sheet.notes.append(
            "A backtest takes each result as typed, without its SD and with a bound as the value."
        )
    result = backtest(
        sheet.X, sheet.y, model, goal=goal, pool=sheet.pool, random_state=options.seed, **campaign
    )
    legend = (
        f"share is of the best {result.top} rows; gap is to the very best, in SDs; _se is a standard error."
    )
    print_notes([*sheet.notes, *result.notes, legend])
    print_table(result.summary().round(3), None)
    if out:
        print_table(result.history.set_index("method"), out)
    if plot:
        _draw(result, plot)


def _draw(result: "Backtest", path: Path) -> None:
    from matplotlib.figure import Figure

    from thinslab.report import campaign_plots

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for measure, ax in zip(("share", "gap"), figure.subplots(1, 2), strict=True):
        campaign_plots.backtest(result, measure, ax=ax)
    save_picture(figure, path)
