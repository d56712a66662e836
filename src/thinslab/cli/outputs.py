"""The files that commands write: checking them before the work, and saving pictures."""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from thinslab.cli.printing import print_written
from thinslab.errors import InputError
from thinslab.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".png", ".svg", ".pdf")
_READ_ONLY = (".xlsx", ".xlsm", ".xls", ".parquet")  # a spreadsheet refuses CSV under such a name


def check_outputs(inputs: Iterable[Path | None], **options: Path | None) -> None:
    """Refuse outputs, given by option name, that would replace an input or one another."""
    from thinslab.tables.writing import check_output

    sources, outputs = list(inputs), {name: path for name, path in options.items() if path is not None}
    for path in outputs.values():
        check_output(path, sources)
    for first, second in combinations(outputs, 2):
        if outputs[first].resolve() == outputs[second].resolve():
            raise InputError(
                f"--{first} and --{second} both name {outputs[first]}. Give each a file of its own."
            )
    if "out" in outputs and (suffix := outputs["out"].suffix.lower()) in _READ_ONLY:
        raise InputError(
            f"--out {outputs['out']}: thinslab writes no {suffix} files. Its tables are CSV, which Excel opens, "
            "so end a table's name in .csv."
        )
    if "plot" in outputs and outputs["plot"].suffix.lower() not in _PICTURES:
        raise InputError(f"--plot {outputs['plot']} must end in one of {', '.join(_PICTURES)}.")


def save_picture(figure: "Figure", path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
    print_written(path)
