"""The settings that say how a table becomes predictors."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Features:
    """How a table becomes predictors. The default suits an ordinary frame.

    smiles: columns of SMILES, beside those with "smiles" in their name, which are found unasked.
    interactions: add the product of each pair of predictors.
    log_predictors: take the natural logarithm of the numeric columns.
    use: globs; only matching columns are used, even if they look like outcomes.
    ignore: globs; matching columns are left out.
    id: the column that labels the rows; by default it is guessed.
    """

    smiles: Sequence[str] = ()
    interactions: bool = False
    log_predictors: bool = False
    use: Sequence[str] = ()
    ignore: Sequence[str] = ()
    id: str | None = None

    def __post_init__(self) -> None:
        for field in ("smiles", "use", "ignore"):
            given = getattr(self, field)
            names = () if given is None else (given,) if isinstance(given, str) else tuple(map(str, given))
            # scikit-learn's clone requires that a value already in its final form is kept, not copied.
            if not (isinstance(given, tuple) and given == names):
                object.__setattr__(self, field, names)
