"""Learning how to encode a table from its training rows and candidates, never from the target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from thinslab.errors import InputError
from thinslab.tables.columns import Columns, columns_of
from thinslab.tables.encoding import Encoded, Encoder, labelled
from thinslab.tables.factors import Factor
from thinslab.tables.features import Features
from thinslab.tables.molecules import Molecules
from thinslab.tables.names import counted, listed, locate, require
from thinslab.tables.numeric import Numeric, column_means, log_floors
from thinslab.tables.pairs import Pairs
from thinslab.tables.roles import Roles, positions_in
from thinslab.tables.units import units_in, without_units

__all__ = ["Encoded", "Encoder", "fit_encoder"]


def fit_encoder(
    X: Any,
    features: Features | None = None,
    *,
    always: Sequence[str | int] = (),
    pool: Any = None,
    n_jobs: int | None = None,
) -> tuple[Encoder, Encoded]:
    """Fit an encoder to the rows X, and encode them. `pool` supplies levels and shows up outcomes."""
    features = features or Features()
    table = columns_of(X)
    if not table.numbers.size:
        raise InputError(f"The table is empty: it has {len(table)} rows and {len(table.names)} predictors.")
    table, candidates, units = _as_quantities(table, None if pool is None else columns_of(pool))
    always = (always,) if isinstance(always, str | int) else tuple(always)
    always_at = _input_positions(always, table.names)
    roles = Roles(table, candidates, features, [at for at in always_at if at >= 0])
    id_column = table.labels.name if roles.id is None else table.names[roles.id]
    id_column = None if id_column is None else str(id_column)
    table = labelled(table, id_column)

    notes = list(roles.notes)
    numeric, numeric_varies = _fit_numeric(table, roles, features.log_predictors, notes)
    respelled: list[str] = []
    factors = [Factor.fit(table.names[at], at, roles.cells(at), respelled) for at in roles.factors]
    molecules = [Molecules.fit(table.names[at], at, table.spelled_out(at), n_jobs) for at in roles.molecules]
    encoder = Encoder(table.names, table.named, id_column, numeric, factors, molecules, units)
    encoded = encoder.encode(table, np.arange(len(table.names)), n_jobs)
    if features.interactions:
        pairs = _fit_pairs(encoder, encoded.matrix)
        encoder = replace(encoder, pairs=pairs)
        encoded = replace(encoded, matrix=pairs.appended_to(encoded.matrix))
    if always:
        encoder = replace(encoder, always=_always_predictors(encoder, always, always_at))
    notes = [_used_note(encoder, numeric_varies), *notes, *_constant_notes(encoder, numeric_varies)]
    notes += [f"Read as other spellings of a level: {listed(respelled)}."] * bool(respelled)
    return encoder, replace(encoded, notes=notes + encoded.notes)


def _as_quantities(table: Columns, pool: Columns | None) -> tuple[Columns, Columns | None, dict[str, str]]:
    """Both tables without the units that the training rows carry, and those units by column."""
    units = units_in(table)
    if pool and units:
        in_pool = positions_in(pool, table.names, table.named)
        pool = without_units(pool, {in_pool[at]: unit for at, unit in units.items()})
    return without_units(table, units), pool or None, {table.names[at]: unit for at, unit in units.items()}


def _input_positions(always: Sequence[str | int], names: list[str]) -> list[int]:
    """-1 for a name that is no input column; it may still be a level or a descriptor."""
    for column in always:
        if not isinstance(column, str) and not -len(names) <= column < len(names):
            raise InputError(f"`always` names column {column}, but the table has {len(names):,} columns.")
    return [locate([c], names)[0] if isinstance(c, str) else int(c) % len(names) for c in always]


def _always_predictors(encoder: Encoder, always: Sequence[str | int], positions: list[int]) -> np.ndarray:
    predictors: set[int] = set()
    for column, at in zip(always, positions, strict=True):
        if at < 0:
            predictors.add(require(str(column), encoder.names, "--always"))
            continue
        found = encoder.spans.get(encoder.columns[at], np.flatnonzero(encoder.numeric.positions == at))
        if not len(found):
            raise InputError(f"--always names {column!r}, which is the id or repeats another column.")
        predictors.update(found.tolist())
    return np.array(sorted(predictors), dtype=int)


def _fit_numeric(table: Columns, roles: Roles, log: bool, notes: list[str]) -> tuple[Numeric, np.ndarray]:
    """The numeric part, and which of its columns vary among the training rows."""
    positions, muted = roles.numeric, roles.muted[roles.numeric]
    zeros = np.zeros(len(positions))
    numeric = Numeric(positions, zeros, ~muted, muted, zeros)
    values = numeric.read(table, positions)
    if log:
        numeric = replace(numeric, log_floor=log_floors(values, [table.names[at] for at in positions], notes))
        values = numeric.read(table, positions)
    fill, varies_in_training = column_means(values)
    varies = varies_in_training
    if roles.pool is not None:
        candidates = numeric.read(roles.pool, roles.in_pool[positions])
        pool_means, varies_in_pool = column_means(candidates)
        fill = np.where(np.isnan(values).all(axis=0), pool_means, fill)
        varies = varies | varies_in_pool | ((pool_means != fill) & ~np.isnan(candidates).all(axis=0))
    return replace(numeric, fill=fill, varies=varies), varies_in_training


def _fit_pairs(encoder: Encoder, matrix: np.ndarray) -> Pairs:
    varies = column_means(matrix)[1]
    varies[: len(encoder.numeric.varies)] = encoder.numeric.varies
    factor = np.full(len(varies), -1)
    for number, span in enumerate(encoder.factors.values()):
        factor[span], varies[span] = number, len(span) > 1
    return Pairs.fit(matrix, encoder.names, factor, varies)


def _used_note(encoder: Encoder, numeric_varies: np.ndarray) -> str:
    used = []
    if len(positions := encoder.numeric.positions[numeric_varies]):
        first = listed((encoder.columns[at] for at in positions[:5]), 5)
        used.append(f"{counted(len(positions), 'numeric column')} ({first}{', ...' * (len(positions) > 5)})")
    if factors := [factor for factor in encoder.categories if len(factor.levels) > 1]:
        first = ", ".join(f"{factor.name!r} with {len(factor.levels)} levels" for factor in factors[:8])
        used.append(f"{counted(len(factors), 'factor')} ({first}{', ...' * (len(factors) > 8)})")
    used += [f"{len(part.descriptors)} RDKit descriptors of {part.name!r}" for part in encoder.molecules]
    used += [counted(len(encoder.pairs.left), "pairwise interaction")] if encoder.pairs else []
    return f"Used {'; '.join(used) or 'no column'}."


def _constant_notes(encoder: Encoder, numeric_varies: np.ndarray) -> list[str]:
    names = [
        encoder.columns[at] for at in encoder.numeric.positions[~numeric_varies & ~encoder.numeric.muted]
    ]
    names += [factor.name for factor in encoder.categories if len(factor.levels) == 1]
    if not names:
        return []
    return [f"Left out {counted(len(names), 'column')}, constant or blank in training: {listed(names, 8)}."]
