"""Deciding what each input column is: an id, a number, a factor, a molecule, or something to leave out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from thinslab.errors import InputError
from thinslab.tables.columns import Columns
from thinslab.tables.factors import unified
from thinslab.tables.features import Features
from thinslab.tables.identifiers import best_id, id_strength, is_smiles_name, with_id_names
from thinslab.tables.names import counted, listed, locate, matching, require, words
from thinslab.tables.numerals import means_no_value

MANY_BLANKS = 0.2
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "observations"}


class Roles:
    """The role of each column of the training rows, judged with the candidates in `pool`.

    `numeric`, `factors` and `molecules` hold positions. `muted` marks the columns that were left out on a
    guess but keep their place, because an all-numeric table has one coefficient per column.
    """

    def __init__(self, table: Columns, pool: Columns | None, features: Features, always: list[int]) -> None:
        self.table, self.pool, self.names = table, pool, table.names
        self.in_pool = positions_in(pool, table.names, table.named) if pool else np.empty(0, dtype=int)
        self.notes: list[str] = []
        self.id: int | None = None
        self._kept = np.ones(len(self.names), dtype=bool)
        self._insisted = np.zeros(len(self.names), dtype=bool)
        self._is_text = np.zeros(len(self.names), dtype=bool)
        self._is_text[[*table.categorical, *filter(self._holds_categories, self._with_text())]] = True

        molecules = [require(name, self.names, "--smiles") for name in features.smiles]
        self._obey(features, [*always, *molecules])
        allowed = self._kept.copy()
        molecules += [at for at in np.flatnonzero(self._is_text).tolist() if is_smiles_name(self.names[at])]
        self.molecules = sorted({at for at in molecules if self._kept[at]})
        self._is_text[self.molecules] = True
        self._insisted[self.molecules] = True
        if table.named:
            self._leave_out_ids()
            self._leave_out_remarks()
            self._point_out_counters()
        self._leave_out_outcomes()
        self.factors = self._distinct_factors()
        self.muted = allowed & ~self._kept & ~self._is_text.any()
        self.numeric = np.flatnonzero((self._kept & ~self._is_text) | self.muted)
        if not self._kept.any():
            raise InputError(" ".join(["No column is left to use as a predictor.", *self.notes]))

    def cells(self, position: int) -> np.ndarray:
        """A column as text: the training rows, then the candidates if they have the column."""
        cells = self.table.spelled_out(position)
        if self.pool is None or self.in_pool[position] < 0:
            return cells
        return np.concatenate([cells, self.pool.spelled_out(self.in_pool[position])])

    def _numbers(self, position: int) -> np.ndarray:
        numbers = self.table.numbers[:, position]
        if self.pool is None or self.in_pool[position] < 0:
            return numbers
        return np.concatenate([numbers, self.pool.numbers[:, self.in_pool[position]]])

    def _with_text(self) -> set[int]:
        in_pool = np.flatnonzero(np.isin(self.in_pool, list(self.pool.text))).tolist() if self.pool else []
        return {*self.table.text, *in_pool}

    def _holds_categories(self, position: int) -> bool:
        """False for numbers with some stray text; true for `THF`, `DMF`, and for `rt`, `60`, `80`."""
        numbers = self._numbers(position)
        known = numbers[~np.isnan(numbers)]
        parts = [self.table.text.get(position, ())]
        parts += [self.pool.text.get(self.in_pool[position], ())] if self.pool else []
        text = [cell for part in parts for cell in part if cell]
        spellings = {cell for cell in set(text) if not means_no_value(cell)}
        if not len(known):
            return bool(spellings) or len({cell.casefold() for cell in text} & {"none", "-"}) > 0
        stray = sum(cell in spellings for cell in text)
        return stray > min(2, len(known) / 2) and len(np.unique(known)) <= max(8, len(spellings))

    def _obey(self, features: Features, insisted: list[int]) -> None:
        """Apply `use`, `ignore` and `id`. What the user names is never left out on a guess."""
        if features.use:
            self._kept[:] = False
        for pattern in features.use:
            matched = self._matching(pattern, "--use")
            self._kept[matched] = True
            self._insisted[matched] |= pattern != "*"
        self._kept[insisted] = self._insisted[insisted] = True
        for pattern in features.ignore:
            self._kept[self._matching(pattern, "--ignore")] = False
        if clash := [self.names[at] for at in insisted if not self._kept[at]]:
            raise InputError(f"--ignore leaves out {listed(clash)}, which --always or --smiles asks for.")
        if not self._kept.all():
            self.notes.append(f"Left out {self._described(~self._kept)}, as asked.")
        if features.id is not None and [features.id] != self._index_name():
            self.id = require(features.id, self.names, "--id")
            self._kept[self.id] &= self._insisted[self.id] or is_smiles_name(features.id)

    def _index_name(self) -> list[str]:
        return [] if self.table.labels.name is None else [str(self.table.labels.name)]

    def _matching(self, pattern: str, option: str) -> list[int]:
        matched = matching(pattern, self.names)
        if not matched and not matching(pattern, self._index_name()):
            require(pattern, self.names, option)
        return matched

    def _leave_out_ids(self) -> None:
        open_to_guess = self._kept & ~self._insisted
        first = self.table.numbers[0]
        whole = np.flatnonzero(open_to_guess & ~self._is_text & (first == np.round(first)))
        suspects = [
            *np.flatnonzero(open_to_guess & self._is_text).tolist(),
            *with_id_names(self.names, whole),
        ]
        strengths = {at: id_strength(self.names[at], self.cells(at), self._numbers(at)) for at in suspects}
        if self.id is None and not self._index_name():
            self.id = best_id(strengths, self.names)
            if self.id is not None:
                self._kept[self.id] = False
                self.notes.append(f"Took {self.names[self.id]!r} as the id, not as a predictor.")
        labelling = np.zeros_like(self._kept)
        labelling[[at for at, strength in strengths.items() if strength]] = True
        self._leave_out(labelling, "they name the rows rather than describe them")

    def _leave_out_remarks(self) -> None:
        remarks = self._is_text.copy()
        remarks[remarks] = [not _REMARKS.isdisjoint(words(self.names[at])) for at in np.flatnonzero(remarks)]
        self._leave_out(remarks, "remarks are often written once the result is known")

    def _point_out_counters(self) -> None:
        """Only a note, since days or doses can run 1, 2, 3 as well."""
        numbers = self.table.numbers
        if len(numbers) >= 10:
            suspects = np.flatnonzero(self._kept & ~self._insisted & (numbers[-1] == len(numbers)))
            counts = (np.arange(1, len(numbers) + 1) == numbers[:, suspects].T).all(axis=1)
            self.notes += [
                f"{self.names[at]!r} counts the rows. If it is a sample number, name it with --id."
                for at in suspects[counts][:1]
            ]

    def _leave_out_outcomes(self) -> None:
        if self.pool is not None and (unmeasured := self._unmeasured(self.pool)).any():
            blank = np.isnan(self.pool.block(self.in_pool))[unmeasured].mean(axis=0)
            for at in np.flatnonzero(self._is_text):
                blank[at] = np.mean(self.pool.spelled_out(self.in_pool[at])[unmeasured] == "")
            self._leave_out(blank > 0.5, "most candidates leave them blank, as they would an outcome")
        if self.molecules:
            patchy = ~self._is_text & (np.isnan(self.table.numbers).mean(axis=0) > MANY_BLANKS)
            self._leave_out(patchy, "numbers with many blanks, beside molecules, are usually other outcomes")

    def _unmeasured(self, pool: Columns) -> np.ndarray:
        """A pool may hold the training rows too, and those say nothing of what is known beforehand."""
        if self.id is not None and self.in_pool[self.id] >= 0:
            ids = pd.Index(pool.spelled_out(self.in_pool[self.id]))
            unmeasured = ~ids.isin(self.table.spelled_out(self.id))
        elif self._index_name() and pool.labels.name is not None:
            unmeasured = ~pool.labels.isin(self.table.labels)
        else:
            unmeasured = np.zeros(len(pool), dtype=bool)
        return unmeasured if unmeasured.any() else ~unmeasured

    def _distinct_factors(self) -> list[int]:
        """Of columns that group the rows alike, keep the one with the shortest level names."""
        alike: dict[object, list[tuple[bool, int, str, int]]] = {}
        for at in np.flatnonzero(self._kept & self._is_text).tolist():
            if at not in self.molecules:
                codes, levels = pd.factorize(unified(self.cells(at)))
                grouping = codes.tobytes() if len(levels) > 1 else at
                rank = not self._insisted[at], sum(map(len, levels)), self.names[at], at
                alike.setdefault(grouping, []).append(rank)
        groups = [sorted(group) for group in alike.values()]
        merged = [f"{listed(rank[2] for rank in rest)} into {first[2]!r}" for first, *rest in groups if rest]
        if merged:
            more = f"; and {len(merged) - 5:,} more" if len(merged) > 5 else ""
            self.notes.append(
                f"Merged columns that group the rows alike: {'; '.join(sorted(merged)[:5])}{more}."
            )
        return sorted(group[0][3] for group in groups)

    def _leave_out(self, columns: np.ndarray, reason: str) -> None:
        columns = columns & self._kept & ~self._insisted
        if columns.any():
            self._kept &= ~columns
            self.notes.append(f"Left out {self._described(columns)}: {reason}. --use keeps a column.")

    def _described(self, columns: np.ndarray) -> str:
        names = [self.names[at] for at in np.flatnonzero(columns)]
        return f"{counted(len(names), 'column')} ({listed(names)})"


def positions_in(table: Columns, names: Sequence[str], named: bool) -> np.ndarray:
    """Where `table` has the training columns `names`, or -1. Without names on both sides, order decides."""
    if table.names == names:
        return np.arange(len(names))
    positions = locate(names, table.names)
    if table.named and max(positions) >= 0:
        return np.array(positions)
    if table.named and named:
        raise InputError(f"The table has none of the columns {listed(names)}; it has {listed(table.names)}.")
    if len(table.names) != len(names):
        raise InputError(
            f"The table has {len(table.names):,} columns, but the model was fitted on {len(names):,}."
        )
    return np.arange(len(names))
