"""The options that commands share, and what they mean."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thinslab.cli.beliefs import BELIEF_OPTIONS, state_beliefs
from thinslab.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from thinslab.tables.sheet import Sheet

Command = Callable[..., Any]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

PRIORS = {
    "spike-slab": "SpikeSlab",
    "soft-spike-slab": "SoftSpikeSlab",
    "laplace": "Laplace",
    "ridge": "Ridge",
    "horseshoe": "Horseshoe",
    "regularized-horseshoe": "RegularizedHorseshoe",
}

_READING = [
    click.option(
        "--id", metavar="COL", help="Column that labels the rows (with --transpose, the predictors)."
    ),
    click.option("--sheet", metavar="NAME", help="Sheet of an xlsx workbook, by name or counting from 1."),
    click.option("--transpose", is_flag=True, help="The file has predictors in rows and samples in columns."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="Decimal mark, if the file leaves it open."
    ),
]

_FITTING = [
    click.argument("data", type=INPUT_FILE),
    click.option(
        "--target",
        "all_targets",
        multiple=True,
        required=True,
        metavar="COL",
        help="Column to explain. `fit` also takes several, or a glob.",
    ),
    click.option("--targets", type=INPUT_FILE, help="Second file that holds the target, joined on the id."),
    *_READING,
    click.option("--smiles", multiple=True, metavar="COL", help="Column of SMILES. Repeatable."),
    click.option("--use", multiple=True, metavar="GLOB", help="Use only matching columns. Repeatable."),
    click.option("--ignore", multiple=True, metavar="GLOB", help="Leave out matching columns. Repeatable."),
    click.option("--always", multiple=True, metavar="COL", help="Keep this column in, unshrunk. Repeatable."),
    click.option("--interactions", is_flag=True, help="Add the product of each pair of predictors."),
    click.option("--log-predictors", is_flag=True, help="Take the logarithm of the numeric columns."),
    click.option("--log-target", is_flag=True, help="Model the logarithm of the target."),
    click.option(
        "--bounds", type=(float, float), metavar="LOW HIGH", help="The target's limits, as for a yield."
    ),
    click.option(
        "--prior",
        type=click.Choice(list(PRIORS), case_sensitive=False),
        default="spike-slab",
        callback=lambda context, option, name: PRIORS[name],
        metavar="NAME",
        help=f"One of {', '.join(PRIORS)}. The first is the default.",
    ),
    click.option(
        "--noise-df",
        type=click.FloatRange(min=2, min_open=True),
        metavar="DF",
        help="Student-t noise, which outliers sway less; try 4.",
    ),
    click.option("--sd", metavar="COL", help="Column that holds each measurement's known SD."),
    click.option(
        "--continuous", is_flag=True, help="Take a target with only two values as numbers, not classes."
    ),
    *BELIEF_OPTIONS,
    click.option(
        "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Random seed (default 0)."
    ),
]


@dataclass(frozen=True)
class FitOptions:
    """What the user asked for, in a command that fits a model to a sheet."""

    data: Path
    all_targets: tuple[str, ...]
    targets: Path | None
    id: str | None
    sheet: str | None
    transpose: bool
    decimal: str | None
    smiles: tuple[str, ...]
    use: tuple[str, ...]
    ignore: tuple[str, ...]
    always: tuple[str, ...]
    interactions: bool
    log_predictors: bool
    log_target: bool
    bounds: tuple[float, float] | None
    prior: str
    noise_df: float | None
    sd: str | None
    continuous: bool
    expected_active: float | None
    effect_size: float | None
    negligible: float | None
    weak_sd: float | None
    noise_floor: float | None
    residual_sd: float | None
    response_range: tuple[float, float] | None
    lasso_scale: bool
    seed: int

    @property
    def target(self) -> str:
        if len(self.all_targets) > 1:
            raise InputError("This command takes one --target. Run it once for each.")
        return self.all_targets[0]

    @property
    def allows_classes(self) -> bool:
        """Not if any option speaks of the target as a quantity."""
        noise = self.noise_df, self.sd, self.noise_floor, self.residual_sd, self.response_range
        return not any([self.continuous, self.log_target, self.bounds, *noise])

    @property
    def inputs(self) -> list[Path | None]:
        return [self.data, self.targets]


def reading_options(command: Command) -> Command:
    """Add --id, --sheet, --transpose and --decimal, named as the arguments of `read_table`."""
    return with_options(_READING, command)


def fit_options(command: Command) -> Command:
    """Add DATA and the shared options. The command gets them as its first argument, a `FitOptions`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        options = FitOptions(**{field.name: given.pop(field.name) for field in fields(FitOptions)})
        return command(options, **given)

    return with_options(_FITTING, gathered)


def with_options(decorators: list[Any], command: Command) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def sheet_and_model(options: FitOptions) -> tuple["Sheet", Any]:
    """The user's sheet, and the unfitted estimator that the options describe."""
    from thinslab.tables.sheet import split_sheet

    table = read_data(options, options.target, *filter(None, [options.sd]))
    sheet = split_sheet(table, options.target, classes=options.allows_classes, sd=options.sd)
    model = unfitted_model(options, classes=sheet.classes is not None)
    if len(sheet.y) > 1:  # with fewer there is no fit, and no predictors to count
        sheet.notes.extend(state_beliefs(options, model, sheet.X, sheet.y, sheet.pool))
    return sheet, model


def read_data(options: FitOptions, target: str | None, *expect: str) -> "pd.DataFrame":
    from thinslab.tables.reading import read_table

    return read_table(
        options.data,
        target=target,
        id=options.id,
        sheet=options.sheet,
        transpose=options.transpose,
        targets=options.targets,
        decimal=options.decimal,
        expect=[*expect, *options.smiles, *options.always, *options.use],
    )


def unfitted_model(options: FitOptions, classes: bool = False) -> Any:
    """All but its priors, which may depend on the table."""
    from thinslab.estimator.classifier import SparseClassifier
    from thinslab.estimator.regressor import SparseRegressor
    from thinslab.tables.features import Features

    if options.log_target and options.bounds:
        raise InputError("--log-target and --bounds are two scales for the target. Choose one.")
    features = Features(
        smiles=options.smiles,
        interactions=options.interactions,
        log_predictors=options.log_predictors,
        use=options.use,
        ignore=options.ignore,
    )
    if classes:
        return SparseClassifier(always=options.always, features=features, random_state=options.seed)
    return SparseRegressor(
        always=options.always,
        features=features,
        transform="log" if options.log_target else options.bounds,
        noise_df=options.noise_df,
        noise_floor=options.noise_floor,
        random_state=options.seed,
    )
