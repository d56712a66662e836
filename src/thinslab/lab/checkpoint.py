"""Keeping finished tables on disk, so that an interrupted run resumes."""

import contextlib
from pathlib import Path

import pandas as pd

from thinslab.files import StrPath, replacing

_SUFFIX = ".thinslab.parquet"


class Checkpoint:
    """A folder of tables. Each is filed under a hash of all that it depends on, so none is ever stale."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)

    def read(self, key: str) -> pd.DataFrame | None:
        """None if there is no such table, or it is damaged."""
        try:
            return pd.read_parquet(self.folder / f"{key}{_SUFFIX}")
        except (OSError, ValueError):
            return None

    def write(self, key: str, table: pd.DataFrame) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / f"{key}{_SUFFIX}") as scratch:
            table.to_parquet(scratch)

    def remove(self) -> None:
        """Delete the tables, and the folder unless it holds anything else."""
        for path in self.folder.glob(f"*{_SUFFIX}"):
            path.unlink()
        with contextlib.suppress(OSError):
            self.folder.rmdir()
