"""`thinslab compare`: which method predicts this table best."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from thinslab.cli.options import OUTPUT_FILE, FitOptions, fit_options, sheet_and_model
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_notes, print_table
from thinslab.cli.scheduling import scheduler_option

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {
    "rmse": ("RMSE", ".3g", ".2g"),
    "log_score": ("log score", ".2f", ".2f"),
    "behind_best": ("behind best", ".3f", ".3f"),
    "coverage": ("90% coverage", ".0%", ".0%"),
    "accuracy": ("accuracy", ".0%", ".0%"),
}


@click.command("compare")
@fit_options
@click.option("--group", metavar="COL", help="Rows that share this column's value stay in one fold.")
@click.option("--folds", type=click.IntRange(min=2), default=10, metavar="K", help="How many (default 10).")
@click.option("--out", type=OUTPUT_FILE, metavar="FILE.csv", help="Also write the figures to this file.")
@scheduler_option
def command(options: FitOptions, group: str | None, folds: int, out: Path | None) -> None:
    """Cross-validate the priors beside lasso and ridge.

    Replicates always stay in one fold. The column named by --group is no predictor, unless it holds SMILES.
    """
    from thinslab.lab.compare import compare

    check_outputs(options.inputs, out=out)
    sheet, model = sheet_and_model(options)
    sheet.require_measurements()
    table = compare(sheet.X, sheet.target, model, groups=group, folds=folds, pool=sheet.pool, **sheet.errors)
    if out is not None:
        print_table(table, out)
    print_notes([*sheet.notes, *table.attrs["notes"]])
    click.echo(f"{_as_text(table)}\n\nHeld-out figures ± one standard error; a higher log score is better.")
    click.echo(table.attrs["verdict"])


def _as_text(table: "pd.DataFrame") -> str:
    columns = {
        heading: [
            f"{a:{form}} ± {b:{se_form}}" for a, b in zip(table[name], table[f"{name}_se"], strict=True)
        ]
        for name, (heading, form, se_form) in _HEADINGS.items()
        if name in table
    }
    return str(table[[]].assign(**columns).to_string(index_names=False, col_space=15))
