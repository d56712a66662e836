"""Cross-validation folds that never part rows which belong together."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

Split = tuple[np.ndarray, np.ndarray]


def linked_rows(*labellings: np.ndarray) -> np.ndarray:
    """Number the groups of rows that share a label in any labelling, directly or through other rows.

    A blank label links nothing.
    """
    rows = np.arange(len(labellings[0]))
    firsts = []
    for labels in labellings:
        codes = pd.factorize(labels)[0]
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        firsts.append(np.where(codes < 0, rows, first[which]))
    ends = (np.tile(rows, len(firsts)), np.concatenate(firsts))
    links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(len(rows), len(rows)))
    return connected_components(links, directed=False)[1]


def splits(groups: np.ndarray, strata: np.ndarray, folds: int, seed: int) -> list[Split]:
    """(train, test) positions, in even folds with even shares of each stratum; fewer if groups are few."""
    codes, distinct = pd.factorize(groups)
    shuffled = np.random.default_rng(seed).permutation(len(distinct))[codes]
    splitter = StratifiedGroupKFold(min(folds, len(distinct), np.bincount(strata).max()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [(train, test) for train, test in splitter.split(strata, strata, shuffled) if len(test)]
