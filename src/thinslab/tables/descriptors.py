"""SMILES to RDKit descriptors. This is the only module that touches RDKit."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from thinslab.errors import InputError
from thinslab.progress import progress_bar
from thinslab.tables.limits import MAX_ATOMS
from thinslab.tables.names import listed

_BATCH = 25
_WORTH_PROCESSES = 400  # starting them costs as much as a few hundred molecules
_REMEMBERED = 20_000

# Cross-validation and replayed campaigns meet the same molecules again and again.
_known: dict[tuple[str, ...], dict[str, np.ndarray]] = {}


def _rdkit() -> Any:
    try:
        import rdkit.Chem.Descriptors
        import rdkit.rdBase
    except ImportError as error:
        raise InputError(
            "A SMILES column needs RDKit. Install it with: pip install 'thinslab[chem]' "
            "(or leave the column out with --ignore)."
        ) from error
    return rdkit


@cache
def _functions() -> dict[str, Callable[[Any], float]]:
    functions = dict(_rdkit().Chem.Descriptors.descList)
    # Ipc grows exponentially with the size of the molecule.
    ipc = functions.pop("Ipc")
    return functions | {"LogIpc": lambda molecule: math.log1p(ipc(molecule))}


def descriptor_names() -> list[str]:
    return list(_functions())


@lru_cache(maxsize=_REMEMBERED)
def canonical(smiles: str) -> str | None:
    """One spelling per molecule; None if the text is not SMILES or the molecule is too large."""
    rdkit = _rdkit()
    # RDKit would stop at a space or a foreign letter and return the part before it.
    if not smiles or len(smiles) > 20 * MAX_ATOMS or not smiles.isascii() or " " in smiles.split(" |")[0]:
        return None
    with rdkit.rdBase.BlockLogs():
        molecule = rdkit.Chem.MolFromSmiles(smiles)
    if molecule is None or molecule.GetNumAtoms() > MAX_ATOMS:
        return None
    return str(rdkit.Chem.MolToSmiles(molecule))


def describe(molecules: Iterable[str], names: Sequence[str], n_jobs: int | None) -> dict[str, np.ndarray]:
    """The named descriptors of each canonical SMILES, NaN where RDKit has no value."""
    if lacking := [name for name in names if name not in _functions()]:
        raise InputError(f"This RDKit lacks the model's descriptors {listed(lacking)}. Upgrade it, or refit.")
    known = _known.setdefault(tuple(names), {})
    wanted = dict.fromkeys(molecules)
    found = {smiles: known[smiles] for smiles in wanted if smiles in known}
    new = [smiles for smiles in wanted if smiles not in found]
    if new:
        computed = list(zip(new, _compute(new, names, n_jobs), strict=True))
        found.update(computed)
        known.update(computed[: max(0, _REMEMBERED - len(known))])
    return found


def _compute(molecules: list[str], names: Sequence[str], n_jobs: int | None) -> list[np.ndarray]:
    workers = (n_jobs or -1) if len(molecules) >= _WORTH_PROCESSES else 1
    batches = (molecules[start : start + _BATCH] for start in range(0, len(molecules), _BATCH))
    rows: list[np.ndarray] = []
    with progress_bar("Describing molecules") as report:
        for batch in Parallel(workers, return_as="generator")(delayed(_batch)(b, names) for b in batches):
            rows.extend(batch)
            report(len(rows), len(molecules))
    return rows


def _batch(molecules: list[str], names: Sequence[str]) -> np.ndarray:
    rdkit, functions = _rdkit(), _functions()
    with rdkit.rdBase.BlockLogs(), np.errstate(all="ignore"):
        parsed = map(rdkit.Chem.MolFromSmiles, molecules)
        values = np.array([[_value(functions[name], molecule) for name in names] for molecule in parsed])
    return np.where(np.isfinite(values), values, np.nan)


def _value(function: Callable[[Any], float], molecule: Any) -> float:
    try:
        return float(function(molecule))
    except Exception:  # for metals and wildcard atoms, descriptors fail in many different ways
        return math.nan
