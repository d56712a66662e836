"""`thinslab demo`: the whole path on simulated data, with no input needed."""

from pathlib import Path

import click

from thinslab.cli.printing import print_fit, print_notes

_MEASURED, _CANDIDATES = 20, 200


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="thinslab-demo",
    metavar="DIR",
    help="Folder for the table, the model and the report (default thinslab-demo).",
)
def command(out: Path) -> None:
    """Try thinslab on simulated data.

    It finds 2 strong effects among 202 predictors from 20 rows, then proposes what to measure next.
    """
    import numpy as np
    import pandas as pd

    import thinslab
    from thinslab.tables.writing import write_csv

    X, y, coef = thinslab.make_weak_sparse(_MEASURED + _CANDIDATES, random_state=0)
    ids = pd.Index([f"s{row + 1:03}" for row in range(len(y))], name="id")
    table = pd.DataFrame(X.round(4), ids, [f"x{column}" for column in range(len(coef))])
    truth = pd.Series(y.round(4), ids, name="y")
    measured, pool = table.iloc[:_MEASURED], table.iloc[_MEASURED:]
    out.mkdir(parents=True, exist_ok=True)
    click.echo(
        f"Simulated data: x0 has an effect of {coef[0]:g} and x1 of {coef[1]:g}; the rest are near 0.\n"
    )

    model = thinslab.SparseRegressor(random_state=0).fit(measured, truth.iloc[:_MEASURED], pool=pool)
    print_notes(model.notes_)
    print_fit(model)
    predicted, unseen = model.predict_table(pool), truth.iloc[_MEASURED:]
    error = np.sqrt(np.mean((predicted["mean"] - unseen) ** 2))
    covered = unseen.between(predicted["lower"], predicted["upper"]).mean()
    click.echo(
        f"\nOn {_CANDIDATES} unseen rows the RMSE is {error:.3f}, and the 90% intervals cover {covered:.0%}."
    )

    proposals = model.propose(pool, n=5)
    sheet, saved, report = (_unused(out / name) for name in ("data.csv", "model.thinslab", "report.html"))
    write_csv(pd.concat([truth.iloc[:_MEASURED].reindex(ids), table], axis=1), sheet)
    model.save(saved)
    model.report(report, proposals, target="y")
    click.echo(f"Wrote {report}, {saved} and {sheet}.\nTry: thinslab propose {sheet} --target y")

    click.echo(f"\nMeasure these next, to beat the best so far ({truth.iloc[:_MEASURED].max():.2f}):")
    shown = proposals[["mean", "lower", "upper"]].assign(**{"simulated result": truth})
    click.echo(shown.rename_axis(None).to_string(float_format="{:.2f}".format))


def _unused(path: Path) -> Path:
    """The user may have typed results into an earlier demo's table, so nothing is written over."""
    free, number = path, 1
    while free.exists():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free
