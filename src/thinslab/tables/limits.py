"""The largest table that is accepted."""

from thinslab.errors import InputError

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 120_000_000
MAX_BYTES = 2_000_000_000
MAX_ATOMS = 400


def check_size(what: str, rows: int, columns: int, advice: str = "Split it, or keep fewer columns.") -> None:
    """Refuse a table past the limits. Call this before the table is built."""
    sizes = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for size, limit, unit in sizes:
        if size > limit:
            raise InputError(f"{what} has at least {size:,} {unit}; the limit is {limit:,}. {advice}")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"Unpacked, the file passes the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
