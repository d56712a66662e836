"""The fully measured pools on which campaigns are replayed."""

from pathlib import Path

import numpy as np
import pandas as pd

import thinslab as ts
from thinslab.tables.encoder import fit_encoder

REAL = {
    "photoswitch": ("photoswitch.csv", "E_pi_pistar_nm", "max"),
    "freesolv": ("freesolv.csv", "dG_hyd_kcal_mol", "min"),
    "esol": ("esol.csv", "logS", "max"),
    "direct_arylation": ("direct_arylation.csv.gz", "yield", "max"),
}
NAMES = ["weak_sparse", *REAL]


def load(name, data, cache):
    """The predictors as numbers, which every method gets alike, and a target to maximise."""
    saved = Path(cache) / f"{name}.npz"
    if not saved.exists():
        X, y = ts.make_weak_sparse(1000, random_state=0)[:2] if name == "weak_sparse" else _read(name, data)
        np.savez(saved, X=X, y=y)
    with np.load(saved) as arrays:
        return arrays["X"], arrays["y"]


def _read(name, data):
    file, target, goal = REAL[name]
    table = pd.read_csv(Path(data) / file).drop(columns="id")
    y = table.pop(target).to_numpy(float)
    return fit_encoder(table, n_jobs=1)[1].matrix, y if goal == "max" else -y
