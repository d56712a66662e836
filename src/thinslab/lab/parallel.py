"""Running independent tasks through joblib, on whichever backend the user has chosen."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib

from thinslab.priors.distributions import check_jobs
from thinslab.progress import progress_bar

Result = TypeVar("Result")

_WORTH_PROCESSES = 8e9  # a few times what starting them takes
_FIXED_WORK = 10_000


def sweep_work(cells: int) -> int:
    """Very roughly the nanoseconds of one sweep over a table with this many cells."""
    return _FIXED_WORK + cells


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    description: str,
    n_jobs: int | None,
    work: float,
) -> Iterator[Result]:
    """Yield `function(*task)` for each task as it finishes. `work` sums their `sweep_work`."""
    workers = _workers(n_jobs, work if len(tasks) > 1 else 0)
    # The sampler is compiled for writable arrays, so the large ones are shared copy-on-write.
    parallel = joblib.Parallel(workers, return_as="generator_unordered", mmap_mode="c")
    with progress_bar(description) as report:
        report(0, len(tasks))
        for done, result in enumerate(parallel(joblib.delayed(function)(*task) for task in tasks), 1):
            report(done, len(tasks))
            yield result


def _workers(n_jobs: int | None, work: float) -> int | None:
    """None leaves the choice to `joblib.parallel_config`, and is otherwise one."""
    check_jobs(n_jobs)
    backend, configured = joblib.parallel.get_active_backend()
    open_choice = n_jobs is None and configured is None and not backend.nesting_level
    return -1 if open_choice and work > _WORTH_PROCESSES else n_jobs
