"""CPU time and peak memory of reading and preparing a wide CSV, beside a plain pandas.read_csv.

python benchmarks/reading.py
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from thinslab.tables.encoder import fit_encoder
from thinslab.tables.reading import read_table
from thinslab.tables.sheet import split_sheet

ROWS, REPEATS = 200, 3
CASES = [
    ("4 decimals", 12_500),
    ("4 decimals", 25_000),
    ("4 decimals", 50_000),
    ("17 digits", 50_000),
    ("decimal commas", 50_000),
    ("1% NA", 50_000),
]


def write(path, style, columns):
    rng = np.random.default_rng(0)
    spell = repr if style == "17 digits" else "{:.4f}".format
    with path.open("w") as file:
        for row in range(-1, ROWS):
            cells = [f"s{row}", *map(spell, rng.normal(size=columns + 1).tolist())]
            for at in 2 + np.flatnonzero(rng.random(columns) < 0.01 * (style == "1% NA")):
                cells[at] = "NA"
            line = ",".join(cells if row >= 0 else ["id", "y", *(f"g{j}" for j in range(columns))])
            print(line.replace(",", ";").replace(".", ",") if style == "decimal commas" else line, file=file)


def with_thinslab(path, style):
    sheet = split_sheet(read_table(path, target="y"), "y")
    return fit_encoder(sheet.X)[1].matrix.shape[1]


def with_pandas(path, style):
    return pd.read_csv(path, **{"sep": ";", "decimal": ","} if style == "decimal commas" else {}).shape[1] - 2


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def cost(read, path, style, columns):
    memory, start = peak_megabytes(), time.process_time()
    assert read(path, style) == columns
    return time.process_time() - start, peak_megabytes() - memory


def least_cost(*arguments):
    """Each run gets a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        return min(fresh.submit(cost, *arguments).result() for _ in range(REPEATS))


def main():
    print(
        "| cells | columns | thinslab, s | pandas, s | ratio | thinslab, MB | pandas, MB |\n"
        + "|---" * 7
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        for style, columns in CASES:
            write(path, style, columns)
            (ours, our_peak), (theirs, their_peak) = (
                least_cost(read, path, style, columns) for read in (with_thinslab, with_pandas)
            )
            print(
                f"| {style} | {columns:,} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} "
                f"| {our_peak:.0f} | {their_peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
