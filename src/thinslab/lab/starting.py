"""A diverse batch, for when there is too little to fit."""

import numpy as np
import pandas as pd

from thinslab.lab.candidates import Candidates
from thinslab.lab.explaining import with_recipes
from thinslab.lab.proposals import COLUMNS, Request, with_verdict
from thinslab.tables.columns import columns_of
from thinslab.tables.encoding import Encoder
from thinslab.tables.numeric import column_means
from thinslab.tables.scaling import Scaling

_FEWEST_MEASURED = 5
_SCALING_ROWS, _CHUNK_ROWS = 5000, 1000
_FAR_SDS = 2.0  # further out counts for no more, or the batch would be all oddities


def why_not_fit(X: pd.DataFrame, y: pd.Series) -> str | None:
    if len(y) < _FEWEST_MEASURED:
        return f"The model needs {_FEWEST_MEASURED} measured rows and there are {len(y)}"
    if y.nunique() == 1:
        return "Every measured row has the same result"
    cells = columns_of(X)
    texts_differ = any(len(set(text)) > 1 for text in cells.text.values())
    return None if texts_differ or column_means(cells.numbers)[1].any() else "The measured rows are all alike"


def starting_batch(
    encoder: Encoder, candidates: Candidates, measured: np.ndarray, request: Request
) -> pd.DataFrame:
    """The columns of an ordinary batch, with no predictions in them. `measured` holds rows of predictors."""
    chosen = _spread_out(encoder, candidates, measured, min(request.size, len(candidates.remaining)))
    blank = pd.DataFrame(np.nan, index=range(len(chosen)), columns=COLUMNS).assign(
        why="spreads the first rows"
    )
    return with_verdict(with_recipes(blank, candidates, chosen, encoder), candidates, request, None, None)


def _spread_out(encoder: Encoder, candidates: Candidates, measured: np.ndarray, size: int) -> np.ndarray:
    """Each row is the furthest from those measured, pending or chosen; the very first is the most typical."""
    matrix, remaining = candidates.rows.matrix, candidates.remaining
    scaling = Scaling.fit(matrix[:: 1 + len(matrix) // _SCALING_ROWS], encoder.indicators, True, None)

    def placed(rows: np.ndarray) -> np.ndarray:
        return np.clip(scaling.scores(rows)[0], -_FAR_SDS, _FAR_SDS)

    places = np.empty((len(remaining), matrix.shape[1]))
    for start in range(0, len(remaining), _CHUNK_ROWS):
        places[start : start + _CHUNK_ROWS] = placed(matrix[remaining[start : start + _CHUNK_ROWS]])
    lengths = np.einsum("ij,ij->i", places, places)
    known, room = ~candidates.rows.unreadable[remaining], np.full(len(remaining), np.inf)
    for place in placed(np.vstack([measured, matrix[candidates.pending]])):
        room = np.minimum(room, lengths + place @ place - 2 * places @ place)
    chosen: list[int] = []
    for _ in range(size):
        standing = known.astype(int)
        standing[chosen] = -1
        chosen.append(pick := int(np.lexsort((lengths.round(9), -room.round(9), -standing))[0]))
        room = np.minimum(room, lengths + lengths[pick] - 2 * places @ places[pick])
    return remaining[chosen]
