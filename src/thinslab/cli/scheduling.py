"""Where a command's independent fits run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from thinslab.errors import InputError

_PATIENCE = 20  # seconds, for the scheduler and then for its first worker


def scheduler_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --scheduler. The command's `joblib.Parallel` calls then run there, unchanged."""

    @click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask scheduler's workers.")
    @wraps(command)
    def scheduled(*arguments: Any, scheduler: str | None, **given: Any) -> Any:
        if scheduler is None:
            return command(*arguments, **given)
        with _dask_backend(scheduler):
            return command(*arguments, **given)

    return scheduled


@contextmanager
def _dask_backend(address: str) -> Iterator[None]:
    import joblib

    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'thinslab[dask]'") from None
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address!r} ({error}).") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}") from None
        # Tasks carry their data on purpose: what is scattered beforehand dies with its worker.
        large_tasks = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
        with dask.config.set(large_tasks), joblib.parallel_config(backend="dask", n_jobs=-1):
            yield
