"""The model file: a zip of NumPy arrays beside one JSON description. It holds no pickle and runs no code.

Every format version must stay readable. To change what is stored, raise FORMAT, migrate older descriptions in
`read`, and add a fixture of the new version to the tests.
"""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from thinslab.engine.draws import Draws
from thinslab.engine.sampling import Run
from thinslab.errors import InputError
from thinslab.files import StrPath, replacing
from thinslab.fitting import Fit, Settings
from thinslab.posterior.design import Design
from thinslab.posterior.posterior import Posterior
from thinslab.posterior.response import Response
from thinslab.priors.base import Context
from thinslab.priors.catalogue import DISTRIBUTIONS, PRIORS
from thinslab.tables.encoder import Encoder
from thinslab.tables.features import Features
from thinslab.tables.scaling import Scaling
from thinslab.tables.target import TargetTransform

FORMAT = 1
_DESCRIPTION = "thinslab.json"
_RECORDS = (Context, Design, Draws, Features, Fit, Posterior, Response, Run, Scaling, Settings)
_KINDS: dict[str, Any] = (
    {kind.__name__: kind for kind in (*_RECORDS, TargetTransform)} | PRIORS | DISTRIBUTIONS
)


def write(path: StrPath, contents: dict[str, Any]) -> None:
    arrays: list[np.ndarray] = []
    description = json.dumps({"format": FORMAT, "contents": _describe(contents, arrays)})
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), description, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def read(path: StrPath) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            description = json.loads(archive.read(_DESCRIPTION))
            if description["format"] > FORMAT:
                raise InputError(
                    f"{path} was saved by a newer thinslab (format {description['format']}; this release reads "
                    f"up to {FORMAT}). Upgrade thinslab to open it."
                )
            return _rebuild(description["contents"], archive)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{path} is not a thinslab model, or is truncated or damaged. Copy it again, or refit and save."
        ) from error


def _describe(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON for a value. Anything but a scalar or a list becomes {kind: description}."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list | np.ndarray | range):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _describe(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": {key: _describe(item, arrays) for key, item in value.items()}}
    if isinstance(value, pd.Index):
        return {"index": _describe([value.tolist(), list(value.names)], arrays)}
    if isinstance(value, Encoder):
        return {"Encoder": _describe(value.to_state(), arrays)}
    if is_dataclass(value):
        if _KINDS.get(type(value).__name__) is not type(value):
            raise InputError(
                f"A {type(value).__name__} cannot be saved: model files hold only thinslab's own priors."
            )
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, Design):
            state["saved_axes"] = value.rotation.axes
        return {type(value).__name__: _describe(state, arrays)}
    if isinstance(value, pd.Timestamp):
        return {"time": value.isoformat()}
    return None if isinstance(value, np.random.Generator | np.random.RandomState) else str(value)


def _rebuild(description: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(description, list):
        return [_rebuild(item, archive) for item in description]
    if not isinstance(description, dict):
        return description
    [(kind, inner)] = description.items()
    if kind == "array":
        with archive.open(f"{inner}.npy") as entry:
            return np.lib.format.read_array(entry, allow_pickle=False)
    if kind == "dict":
        return {key: _rebuild(item, archive) for key, item in inner.items()}
    inner = _rebuild(inner, archive)
    if kind == "index":
        return pd.Index(inner[0]).set_names(inner[1])
    plain: dict[str, Any] = {"tuple": tuple, "time": pd.Timestamp, "Encoder": Encoder.from_state}
    return plain[kind](inner) if kind in plain else _KINDS[kind](**inner)
