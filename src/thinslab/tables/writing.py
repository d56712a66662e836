"""Writing results as CSV that a spreadsheet opens safely."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from thinslab.errors import InputError
from thinslab.files import StrPath, replacing

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def csv_text(frame: pd.DataFrame) -> str:
    """The frame as CSV, starting with its row labels."""
    labelled = frame.reset_index(names=frame.index.name or "row", allow_duplicates=True)
    for at, dtype in enumerate(labelled.dtypes):
        if dtype.kind not in "biuf":
            labelled.isetitem(at, labelled.iloc[:, at].map(as_text))
    return str(labelled.rename(columns=as_text).to_csv(index=False, lineterminator="\n"))


def write_csv(frame: pd.DataFrame, path: StrPath) -> None:
    text = csv_text(frame)
    with replacing(path) as scratch:
        # Without a byte-order mark, Excel misreads anything beyond ASCII.
        scratch.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def check_output(path: StrPath | None, inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    if path is None:
        return
    output = Path(path)
    if not output.resolve().parent.is_dir():
        raise InputError(f"{path} cannot be written: its folder does not exist.")
    if output.exists() and not output.is_file():
        raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
    for source in inputs:
        if source is not None and output.exists() and output.samefile(source):
            raise InputError(
                f"{path} is an input, and would be overwritten. Choose another name for the output."
            )
