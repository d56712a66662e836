"""`thinslab report`: a saved model's findings as one HTML page."""

from pathlib import Path

import click

from thinslab.cli.options import INPUT_FILE, OUTPUT_FILE
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_written
from thinslab.errors import InputError


@click.command("report")
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@click.option("--out", type=OUTPUT_FILE, metavar="FILE.html", help="By default, MODEL with .html added.")
def command(model_file: Path, out: Path | None) -> None:
    """Write a saved model's findings as one HTML page.

    MODEL comes from `thinslab fit --out`. To go straight from a table, use `thinslab fit --report`.
    """
    import thinslab

    out = out or model_file.with_name(f"{model_file.name}.html")
    check_outputs([model_file], out=out)
    try:
        model = thinslab.load(model_file)
    except InputError as error:
        raise InputError(f"{error} To report on a table, use `thinslab fit --report`.") from None
    model.report(out)
    print_written(out)
