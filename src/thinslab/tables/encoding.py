"""A fitted recipe that turns rows of a table into rows of predictors."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import Columns, columns_of
from thinslab.tables.factors import Factor, level_key
from thinslab.tables.limits import check_size
from thinslab.tables.molecules import UNREADABLE, Molecules, structures_of
from thinslab.tables.names import counted, listed, made_distinct
from thinslab.tables.numeric import Numeric
from thinslab.tables.pairs import Pairs
from thinslab.tables.roles import positions_in
from thinslab.tables.units import without_units


@dataclass(frozen=True)
class Encoded:
    """Rows as predictors."""

    matrix: np.ndarray
    """Finite and in the user's units. It may be the caller's own array, so never write to it."""
    labels: pd.Index
    notes: list[str]
    unseen: dict[str, np.ndarray]
    """For each factor, the rows whose level has no column. They hold 1/L in each of its L columns."""
    keys: list[str] | None
    """Equal for rows with the same molecules and conditions. None without a molecule column."""
    unreadable: np.ndarray
    """The rows with a molecule that could not be read, and so holds the mean descriptors."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """The predictors are the numeric columns, then levels, then descriptors, then pairs."""

    columns: list[str]
    """All columns of the training table."""
    named: bool
    id_column: str | None
    """The column, or the index, that labelled the training rows."""
    numeric: Numeric
    categories: list[Factor]
    molecules: list[Molecules]
    units: dict[str, str]
    """The unit that was typed after the numbers of a column."""
    pairs: Pairs | None = None
    always: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))

    @cached_property
    def names(self) -> list[str]:
        positions = self.numeric.positions
        every = len(positions) == len(self.columns)
        names = list(self.columns) if every else [self.columns[at] for at in positions.tolist()]
        names += [name for part in self._parts for name in part.names]
        names += self.pairs.names(names) if self.pairs else []
        return names if len(names) == len(positions) else made_distinct(names)

    @cached_property
    def spans(self) -> dict[str, np.ndarray]:
        """The predictors that each factor or molecule column became."""
        spans, start = {}, len(self.numeric.positions)
        for part in self._parts:
            spans[part.name] = np.arange(start, start := start + len(part.names))
        return spans

    @cached_property
    def factors(self) -> dict[str, np.ndarray]:
        return {factor.name: self.spans[factor.name] for factor in self.categories}

    @cached_property
    def indicators(self) -> np.ndarray:
        """True for levels and for products of two levels."""
        indicators = np.zeros(len(self.names), dtype=bool)
        for span in self.factors.values():
            indicators[span] = True
        if self.pairs:
            indicators[len(self.pairs.centre) :] = indicators[self.pairs.left] & indicators[self.pairs.right]
        return indicators

    @property
    def input_columns(self) -> list[str]:
        """The columns that new rows must have."""
        return [self.columns[at] for at in self._needed]

    @property
    def _parts(self) -> list[Factor | Molecules]:
        return [*self.categories, *self.molecules]

    @cached_property
    def _needed(self) -> np.ndarray:
        needed = np.zeros(len(self.columns), dtype=bool)
        needed[self.numeric.positions[self.numeric.varies]] = True
        needed[[part.position for part in self._parts if len(part.names) > 1]] = True
        return np.flatnonzero(needed)

    def transform(self, X: Any, n_jobs: int | None = None) -> Encoded:
        """Encode new rows. Columns are found by name, and others are ignored."""
        table = columns_of(X)
        positions = positions_in(table, self.columns, self.named)
        if len(missing := self._needed[positions[self._needed] < 0]):
            raise InputError(
                f"The table lacks {counted(len(missing), 'column')} that the model needs: "
                f"{listed(self.columns[at] for at in missing)}. Add what is missing, or refit with --ignore."
            )
        table = without_units(
            table, {positions[self.columns.index(name)]: unit for name, unit in self.units.items()}
        )
        return self.encode(labelled(table, self.id_column), positions, n_jobs)

    def encode(self, table: Columns, positions: np.ndarray, n_jobs: int | None) -> Encoded:
        """Encode a table that has training column j at `positions[j]`."""
        check_size("As predictors, the table", len(table), len(self.names))
        notes: list[str] = []
        numeric_at = positions[self.numeric.positions]
        values = self.numeric.read(table, numeric_at)
        blocks = [self.numeric.filled(values, table, numeric_at, notes)]
        cells = {part.name: self._cells(part, table, positions[part.position]) for part in self._parts}
        unseen, unreadable = {}, np.zeros(len(table), dtype=bool)
        for factor in self.categories:
            block, unseen[factor.name] = factor.encode(cells[factor.name], table.labels, notes)
            blocks.append(block)
        for molecules in self.molecules:
            block, unknown = molecules.encode(cells[molecules.name], table.labels, notes, n_jobs)
            blocks.append(block)
            unreadable |= unknown
        matrix = np.hstack(blocks) if len(blocks) > 1 else blocks[0]
        keys = self._keys(blocks[0], cells) if self.molecules else None
        matrix = self.pairs.appended_to(matrix) if self.pairs else matrix
        return Encoded(matrix, table.labels, notes, unseen, keys, unreadable)

    @staticmethod
    def _cells(part: Factor | Molecules, table: Columns, position: int) -> np.ndarray:
        if position < 0 and isinstance(part, Factor):
            return np.full(len(table), part.levels[0], dtype=object)
        return table.spelled_out(position)

    def _keys(self, numbers: np.ndarray, cells: dict[str, np.ndarray]) -> list[str]:
        cells = cells | {
            f.name: np.array([level_key(cell) for cell in cells[f.name]], dtype=object)
            for f in self.categories
        }
        for part in self.molecules:
            structures = structures_of(cells[part.name])
            cells = cells | {part.name: np.where(structures == UNREADABLE, cells[part.name], structures)}
        # Ten digits, so that a number survives a trip through a spreadsheet.
        mantissas, exponents = np.frexp(numbers)
        rounded = (np.ldexp(mantissas.round(10), exponents) + 0.0).astype("<f8")
        digests = [hashlib.sha256(row.tobytes()).hexdigest()[:16] for row in rounded]
        return [json.dumps(row) for row in zip(*cells.values(), digests, strict=True)]

    def to_state(self) -> dict[str, Any]:
        """JSON values and numeric arrays. Saved models hold these keys, so they must stay readable."""
        return {
            "columns": self.columns,
            "named": self.named,
            "id_column": self.id_column,
            "numeric": dict(vars(self.numeric)),
            "categories": [dict(vars(factor)) for factor in self.categories],
            "molecules": [dict(vars(molecules)) for molecules in self.molecules],
            "units": self.units,
            "pairs": dict(vars(self.pairs)) if self.pairs else None,
            "always": self.always,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoder":
        parts: dict[str, Any] = {
            "numeric": Numeric(**state["numeric"]),
            "categories": [Factor(**factor) for factor in state["categories"]],
            "molecules": [Molecules(**molecules) for molecules in state["molecules"]],
            "pairs": Pairs(**state["pairs"]) if state["pairs"] else None,
        }
        return cls(**(state | parts))


def labelled(table: Columns, id_column: str | None) -> Columns:
    """The table with its id column, if it has it, as the row labels."""
    if table.frame is None or id_column not in table.names:
        return table
    return replace(table, labels=pd.Index(table.frame.iloc[:, table.names.index(id_column)], name=id_column))
