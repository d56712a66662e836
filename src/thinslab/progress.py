"""A progress bar on standard error, shown only on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[float, float], None]

_screen = threading.Lock()


@contextmanager
def progress_bar(description: str) -> Iterator[Report]:
    """Yield `report(done, total)`. Work nested inside another bar stays silent."""
    if not (sys.stderr and sys.stderr.isatty() and _screen.acquire(blocking=False)):
        yield lambda done, total: None
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
    finally:
        _screen.release()
