"""Finding columns by the names that people type, and listing names in messages."""

import difflib
import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence

from thinslab.errors import InputError


def tidy(text: str) -> str:
    """The text without the differences that cannot be seen: stray spaces and accent encodings."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(name: str) -> str:
    """The form in which two spellings of one column name are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> list[str]:
    """The lower-case words of `sample_no`, `SampleID` or `Run #`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def listed(items: Iterable[object], most: int = 5) -> str:
    """'a', 'b', 'c' and 4 more. Quoting also disarms control characters."""
    items = list(items)
    shown = ", ".join(repr(_shortened(item)) if isinstance(item, str) else str(item) for item in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def _shortened(text: str) -> str:
    return str(text) if len(text) <= 70 else f"{text[:67]}..."


def counted(count: int, noun: str) -> str:
    """1 row; 1,200 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def made_distinct(names: list[str]) -> list[str]:
    """Number the repeats as pandas does: call, call.1, call.2."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    repeats: dict[str, int] = {}
    distinct = []
    for name in names:
        renamed = name
        while name in repeats and renamed in taken:
            repeats[name] += 1
            renamed = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(renamed)
        distinct.append(renamed)
    return distinct


def locate(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Each wanted name's position, or -1. Case and spacing may differ where that leaves one match."""
    exact = {name: position for position, name in enumerate(names)}
    found = [exact.get(name, -1) for name in wanted]
    if -1 not in found:
        return found
    claimed = set(found)
    folded: dict[str, int] = {}
    for position, name in enumerate(map(fold, names)):
        if position not in claimed:
            folded[name] = -1 if name in folded else position
    return [at if at >= 0 else folded.pop(fold(name), -1) for name, at in zip(wanted, found, strict=True)]


def require(name: str, names: Sequence[str], role: str, where: str = "The table") -> int:
    """The position of a column that the user named."""
    [position] = locate([name], names)
    if position >= 0:
        return position
    spellings = [other for other in names if fold(other) == fold(name)]
    close = spellings or difflib.get_close_matches(name, names[:20_000])
    hint = f"Did you mean {listed(close)}?" if close else f"Its columns are {listed(names, 8)}."
    raise InputError(f"{where} has no column {name!r} for {role}. {hint}")


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Positions that match a glob, in any case. A name such as `conc [mM]` matches itself."""
    [position] = locate([pattern], names)
    if position >= 0:
        return [position]
    glob = re.compile(fnmatch.translate(fold(pattern)))
    return [position for position, name in enumerate(names) if glob.match(fold(name))]
