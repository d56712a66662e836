"""CSV and TSV files, plain or gzipped."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from bs4.dammit import UnicodeDammit

from thinslab.errors import InputError
from thinslab.tables import limits
from thinslab.tables.grid import RecordCollector, Records

# On a tie the earlier wins: commas and spaces are the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 500_000
_BLOCK = 1 << 20
_ONE_NUMBER = re.compile(r"\s*[+-]?\d*[.,]?\d*\s*")


def read_delimited(path: Path) -> Records:
    text = UnicodeDammit(_contents(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("This is not a text file. Save the table as CSV, TSV, xlsx or Parquet.")
    separator = _separator(text)
    reader = _reader(_lines(text), separator, strict=True)
    collector = RecordCollector()
    try:
        for cells in reader:
            collector.add(cells, reader.line_num)
    except csv.Error as error:
        line = collector.last_line + 1
        raise InputError(f"Line {line} cannot be parsed ({error}). Check its quotation marks.") from error
    return replace(collector.records(), comma_likely=separator == ";")


def _contents(path: Path) -> bytes:
    """The file's bytes. Sizes are counted on the way, so a huge or inflating file is refused early."""
    contents = io.BytesIO()
    counts: Counter[str] = Counter()
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        try:
            while block := stream.read(_BLOCK):
                contents.write(block)
                codes = np.frombuffer(block, np.uint8)
                counts.update({mark: int(np.count_nonzero(codes == ord(mark))) for mark in "\n\t;,"})
                separators = max(counts[mark] for mark in "\t;,")
                rows = max(counts["\n"] - 1, 1)
                # Halved, because decimal commas are counted too.
                limits.check_size("The table", rows, separators // (2 * (rows + 2)))
                limits.check_bytes(contents.tell())
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"This is not a whole gzip file ({error}).") from error
    return contents.getvalue()


def _lines(text: str) -> Iterator[str]:
    """Lines with any line end. StringIO holds four bytes a character, so it is given a block at a time."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline=None)
        start = end


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str) -> str:
    """The separator that gives the most lines the same number of cells, the header among them."""
    sample, size = [], 0
    for line in islice((line for line in _lines(text) if line.strip()), _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(sample) >= 6:
            break
    if sample and "," not in sample[0] and all(map(_ONE_NUMBER.fullmatch, sample[1:])) and sample[1:]:
        return "\t"
    agreement = {mark: _agreement(sample, mark) for mark in _SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    if 2 * agreement[best] > len(sample) or _agreement(sample, " ") < max(2, len(sample) - 1):
        return best if agreement[best] else ","
    return " "


def _agreement(sample: list[str], separator: str) -> int:
    try:
        widths = Counter(map(len, _reader((line for line in sample if separator in line), separator)))
    except csv.Error:  # a field grew too long, so this is not the separator
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)
