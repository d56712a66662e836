"""`thinslab fit`: which predictors matter."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.many import many_targets
from thinslab.cli.options import OUTPUT_FILE, FitOptions, fit_options, sheet_and_model
from thinslab.cli.outputs import check_outputs
from thinslab.cli.printing import print_fit, print_notes, print_written, warnings_as_notes
from thinslab.errors import InputError

if TYPE_CHECKING:
    from thinslab.estimator.regressor import SparseRegressor
    from thinslab.posterior.sets import CredibleSet


@click.command("fit")
@fit_options
@many_targets
@click.option(
    "--out",
    type=OUTPUT_FILE,
    metavar="MODEL",
    help="Save the model, for `thinslab predict`. With several targets, the CSV table.",
)
@click.option("--report", type=OUTPUT_FILE, metavar="FILE.html", help="Also write the findings as one page.")
@click.option("--json", "as_json", is_flag=True, help="Print every predictor, as one JSON object.")
def command(options: FitOptions, out: Path | None, report: Path | None, as_json: bool) -> None:
    """Find which predictors matter, by how much, and how surely.

    DATA is CSV or TSV (plain or .gz), xlsx or Parquet. A target with two values is fitted as two classes.

    Several targets (repeat --target, or give a glob) are fitted one by one, and give one CSV table.
    """
    check_outputs(options.inputs, out=out, report=report)
    if out is not None and out.suffix.lower() in (".csv", ".tsv"):
        raise InputError(
            f"--out saves the model, which is no table, so give it a name like {out.with_suffix('.model')}. "
            "For every predictor's figures, use --json."
        )
    sheet, model = sheet_and_model(options)
    sheet.require_measurements()
    with warnings_as_notes() as warned:
        model.fit(sheet.X, sheet.target, pool=sheet.pool, **sheet.errors)
    model.notes_[:] = list(dict.fromkeys([*sheet.notes, *model.notes_, *warned]))
    if out is not None:
        model.save(out)
    if report is not None:  # before any printing, which a closed pipe would cut short
        model.report(report)
    print_notes(model.notes_)
    for path in filter(None, [out, report]):
        print_written(path)
    if as_json:
        click.echo(json.dumps(_as_object(model), indent=2))
    else:
        print_fit(model)


def _as_object(model: "SparseRegressor") -> dict[str, Any]:
    summary = model.summary()[["inclusion", "mean", "sd", "lower", "upper"]]
    sets = model.credible_sets()
    return {
        "n_rows": int(model.n_rows_),
        "n_predictors": len(summary),
        "converged": bool(model.diagnostics_.converged),
        "notes": model.notes_,
        "predictors": summary.reset_index(names="name").to_dict("records"),
        "factors": model.factor_inclusion_.to_dict(),
        "sets": [*map(_set_as_object, sets)],
        "nearest_misses": [*map(_set_as_object, sets.nearest_misses)],
    }


def _set_as_object(found: "CredibleSet") -> dict[str, Any]:
    return {name: getattr(found, name) for name in ("names", "probability", "min_correlation", "stand_ins")}
