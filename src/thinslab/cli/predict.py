"""`thinslab predict`: what a new measurement will read."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.options import INPUT_FILE, OUTPUT_FILE, reading_options
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_notes, print_table
from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@click.argument("data", type=INPUT_FILE)
@reading_options
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    metavar="P",
    help="Probability that the interval holds a new measurement (default 0.9).",
)
@click.option(
    "--out", type=OUTPUT_FILE, metavar="FILE.csv", help="Write to this file, not to standard output."
)
def command(model_file: Path, data: Path, level: float, out: Path | None, **reading: Any) -> None:
    """Predict each row of a table, with an interval.

    MODEL comes from `thinslab fit --out`. The columns of DATA are found by name.
    """
    import thinslab
    from thinslab.tables.reading import read_table

    check_outputs([model_file, data], out=out)
    model = thinslab.load(model_file)
    rows = read_table(
        data, expect=model.encoder_.input_columns, likely_id=model.encoder_.id_column, **reading
    )
    try:
        predictions = model.predict_table(rows, level=level)
    except InputError as error:
        raise InputError(f"{data}: {_sideways(rows, model.encoder_.input_columns) or error}") from None
    print_notes([*rows.attrs["notes"], *predictions.attrs["notes"]])
    print_table(predictions.set_axis(rows.index), out)


def _sideways(rows: "pd.DataFrame", needed: list[str]) -> str | None:
    """Advice, if most of the model's predictors run down a column of the file."""
    columns = [rows.index, *(cells for _, cells in rows.select_dtypes(exclude="number").items())]
    if any(len(set(needed) & set(cells)) > max(len(needed) / 2, 1) for cells in columns):
        return "The model's predictors are in its rows. Add --transpose."
    return None
