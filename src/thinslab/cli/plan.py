"""`thinslab plan`: how many rows an experiment needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.options import INPUT_FILE, OUTPUT_FILE, reading_options
from thinslab.cli.outputs import check_outputs, save_picture
from thinslab.cli.printing import print_notes, print_table
from thinslab.cli.scheduling import scheduler_option
from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_STATED = ("predictors", "effects", "noise_sd", "weak_sd", "smiles", "use", "ignore")


@click.command("plan")
@click.option(
    "--predictors", type=click.IntRange(min=1), metavar="P", help="How many independent predictors."
)
@click.option("--pool", type=INPUT_FILE, help="Your own candidates, from which the rows are picked.")
@click.option(
    "--effects",
    "--effect",
    multiple=True,
    metavar="SIZES",
    help="The effects to find, per SD of the predictor: 0.9,2.1. With --pool, also NAME=SIZE. Repeatable.",
)
@click.option("--noise-sd", type=click.FloatRange(min=0), metavar="SD", help="The noise in a measurement.")
@click.option("--weak-sd", type=click.FloatRange(min=0), metavar="SD", help="Size of all the other effects.")
@click.option(
    "--from", "model", type=INPUT_FILE, metavar="MODEL", help="Ask how many more rows this fit needs."
)
@click.option("--min-effect", type=float, metavar="SIZE", help="With --from, the smallest effect to find.")
@click.option("--sizes", metavar="N,N,…", help="Sizes to try (with --from, new rows). By default, a search.")
@click.option("--power", type=float, default=0.8, metavar="P", help="Wanted chance of finding all (0.8).")
@click.option("--replicates", type=int, default=200, metavar="R", help="Simulations at each size (200).")
@click.option(
    "--target", metavar="COL", help="The pool's target. With --from, only its empty rows are picked."
)
@reading_options
@click.option("--smiles", multiple=True, metavar="COL", help="The pool's column of SMILES. Repeatable.")
@click.option("--use", multiple=True, metavar="GLOB", help="Use only matching columns. Repeatable.")
@click.option("--ignore", multiple=True, metavar="GLOB", help="Leave out matching columns. Repeatable.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Random seed (default 0).")
@click.option("--out", type=OUTPUT_FILE, metavar="FILE.csv", help="Also write the table to this file.")
@click.option("--plot", type=OUTPUT_FILE, metavar="FILE.png", help="Draw the power curve (PNG, SVG or PDF).")
@scheduler_option
def command(out: Path | None, plot: Path | None, **given: Any) -> None:
    """Simulate how many rows it takes to find every effect.

    Give --effects and --noise-sd, with --predictors or --pool. Or give --from, a model that `fit` saved.
    """
    check_outputs([given["pool"], given["model"]], out=out, plot=plot)
    shared = {
        "sizes": None if given["sizes"] is None else _numbers("--sizes", given["sizes"], int),
        "replicates": given["replicates"],
        "power": given["power"],
        "random_state": given["seed"],
    }
    plan = _stated(given, shared) if given["model"] is None else _more(given, shared)
    click.echo(f"{_as_text(plan)}\n\n{plan.attrs['verdict']}")
    if out is not None:
        print_table(plan, out)
    if plot is not None:
        _draw(plan, plot)


def _stated(given: dict[str, Any], shared: dict[str, Any]) -> "pd.DataFrame":
    import thinslab

    if (given["predictors"] is None) == (given["pool"] is None):
        raise InputError("Give one of --predictors P and --pool FILE; or --from MODEL.")
    if not given["effects"] or given["noise_sd"] is None:
        raise InputError("Say what you hope to find, and through what noise: give --effects and --noise-sd.")
    if given["min_effect"] is not None:
        raise InputError("--min-effect goes with --from. Without it, every one of --effects must be found.")
    features = thinslab.Features(smiles=given["smiles"], use=given["use"], ignore=given["ignore"])
    return thinslab.plan_sample_size(
        given["predictors"] or _pool(given, [*given["smiles"], *given["use"]]),
        _effects(given["effects"]),
        given["noise_sd"],
        given["weak_sd"] or 0,
        model=thinslab.SparseRegressor(features=features),
        **shared,
    )


def _more(given: dict[str, Any], shared: dict[str, Any]) -> "pd.DataFrame":
    import thinslab

    if clash := [name for name in _STATED if given[name] not in (None, ())]:
        raise InputError(f"--from takes everything from the model. Drop --{clash[0].replace('_', '-')}.")
    model = thinslab.load(given["model"])
    pool = None if given["pool"] is None else _pool(given, model.encoder_.input_columns)
    return thinslab.plan_more_samples(model, pool, min_effect=given["min_effect"], **shared)


def _pool(given: dict[str, Any], expect: list[str]) -> "pd.DataFrame":
    from thinslab.tables.reading import read_table
    from thinslab.tables.sheet import split_sheet

    reading = {name: given[name] for name in ("target", "id", "sheet", "transpose", "decimal")}
    frame = read_table(given["pool"], expect=expect, **reading)
    print_notes(frame.attrs["notes"])
    if given["target"] is None:
        return frame
    sheet = split_sheet(frame, given["target"])
    return frame.drop(columns=sheet.y.name) if given["model"] is None else sheet.candidates


def _effects(texts: tuple[str, ...]) -> list[float] | dict[str, float]:
    if not any("=" in text for text in texts):
        return _numbers("--effects", ",".join(texts), float)
    pairs = [text.rpartition("=") for text in texts]  # a level's own name holds a "=" too
    named = {name: _numbers("--effects", size, float) for name, _, size in pairs}
    if len(named) < len(texts) or "" in named or any(len(sizes) > 1 for sizes in named.values()):
        raise InputError("Name every effect or none, each once: --effect logP=0.9 --effect TPSA=2.1.")
    return {name: size for name, [size] in named.items()}


def _numbers(option: str, text: str, kind: Any) -> list[Any]:
    try:
        return [kind(part) for part in text.replace(",", " ").split() or [""]]
    except ValueError:
        raise InputError(f"{option} takes numbers with commas between them, not {text!r}.") from None


def _as_text(plan: "pd.DataFrame") -> str:
    shown = plan.filter(["more"])
    for name in ("power", "false_discoveries", "rmse", "coverage"):
        value, error = ("{:.3g}", "{:.2g}") if name == "rmse" else ("{:.2f}", "{:.2f}")
        shown[name] = plan[name].map(value.format) + " ± " + plan[f"{name}_se"].map(error.format)
    return str(shown.reset_index().to_string(index=False, col_space=dict.fromkeys(shown, 14)))


def _draw(plan: "pd.DataFrame", path: Path) -> None:
    from matplotlib.figure import Figure

    from thinslab.report.plan_plots import power_curve

    figure = Figure(layout="constrained")
    power_curve(plan, figure.subplots())
    save_picture(figure, path)
