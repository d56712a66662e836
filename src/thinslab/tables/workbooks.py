"""Excel workbooks and Parquet files, as the text that their cells would show."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thinslab.errors import InputError
from thinslab.tables import limits
from thinslab.tables.grid import RecordCollector, Records
from thinslab.tables.layout import HEADER_DEPTH
from thinslab.tables.names import fold, listed, locate


def read_workbook(path: Path, sheet: str | int | None, expect: Sequence[str], notes: list[str]) -> Records:
    import openpyxl

    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
        try:
            limits.check_bytes(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            return _records(_chosen_sheet(workbook.worksheets, sheet, expect, notes))
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, OSError) as error:
            raise InputError(f"This is not a readable xlsx workbook ({error}). Save it again.") from error


def _chosen_sheet(
    sheets: list[Any], wanted: str | int | None, expect: Sequence[str], notes: list[str]
) -> Any:
    titles = [sheet.title for sheet in sheets]
    for sheet in sheets:
        sheet.reset_dimensions()  # other programs often record them wrongly
    if wanted is not None:
        [position] = locate([str(wanted)], titles)
        if position < 0 and str(wanted).isdecimal() and 1 <= int(wanted) <= len(sheets):
            position = int(wanted) - 1
        if position < 0:
            raise InputError(f"There is no sheet {wanted!r}. The sheets are {listed(titles, 10)}.")
        return sheets[position]
    tops = [(sheet, top) for sheet in sheets if (top := _top_cells(sheet))]
    expected = set(map(fold, expect))
    chosen = max(tops, key=lambda pair: len(pair[1] & expected))[0] if tops else sheets[0]
    if others := [sheet.title for sheet, _ in tops if sheet is not chosen]:
        notes.append(f"Read the sheet {chosen.title!r}, not {listed(others)}; --sheet chooses another.")
    return chosen


def _top_cells(sheet: Any) -> set[str]:
    rows = sheet.iter_rows(max_row=HEADER_DEPTH, values_only=True)
    return {fold(str(value)) for row in rows for value in row if value is not None}


def _records(sheet: Any) -> Records:
    collector = RecordCollector()
    for line, row in enumerate(sheet.iter_rows(), start=1):
        cells = [_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        collector.add(cells, line)
    return replace(collector.records(), ragged=True)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) in (int, float):
        style = cell.number_format or ""
        if re.search(r"0 ?%", style):
            return f"{100 * value:.15g}%"
        if re.fullmatch("00+", style) and value == int(value):
            return str(int(value)).zfill(len(style))
        if re.fullmatch(r"-?\d+\.\d{3}", str(value)):
            return f"{value}0"  # so that, beside numbers stored as text, it cannot be taken for thousands
    return str(value)


def read_parquet(path: Path) -> Records:
    import pyarrow.parquet

    with path.open("rb") as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            limits.check_size("The table", file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
        except pa.ArrowException as error:
            raise InputError(f"This is not a readable Parquet file ({error}).") from error
    height, width = table.num_rows + 1, table.num_columns
    # pandas writes a frame's index last; as the first column it is recognised as the id.
    index = [
        name
        for name in (table.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(name, str)
    ]
    columns = sorted(
        zip(table.column_names, table.columns, strict=True), key=lambda pair: pair[0] not in index
    )
    chunks = [chunk for name, column in columns for chunk in _as_text(name, column)]
    by_column = pa.chunked_array(chunks, pa.large_string()).combine_chunks()
    cells = by_column.take((np.arange(height)[:, None] + height * np.arange(width)).ravel())
    return Records([pc.utf8_trim_whitespace(cells)], [width] * height, range(1, height + 1), decimal=".")


def _as_text(name: str, column: pa.ChunkedArray) -> list[pa.Array]:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        text = column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException as error:
        raise InputError(
            f"Column {name!r} holds {column.type}; a cell must be a number or a text."
        ) from error
    return [pa.array(["" if name.startswith("__index_level_") else name], pa.large_string()), *text.chunks]
