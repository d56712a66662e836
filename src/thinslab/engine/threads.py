"""Running chains side by side on threads, with progress and Ctrl-C."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from thinslab.engine.chain import Chain
from thinslab.engine.draws import Draws
from thinslab.progress import Report

# In units of Chain.cost: too little to be worth a thread, and too little to need Ctrl-C or progress.
_THREAD_WORK, _UNNOTICED_WORK = 1e6, 1e8


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[Any]:
    """Chains use the cores, and a result must not depend on how BLAS divides its sums."""
    return _libraries().limit(limits=1, user_api="blas")


def thread_count(n_jobs: int | None) -> int:
    """None means every core, or one inside a joblib worker; negative numbers count back, as in joblib."""
    if n_jobs is None:
        n_jobs = 1 if joblib.parallel.get_active_backend()[0].nesting_level else -1
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


class Threads(ThreadPoolExecutor):
    """Call it to advance chains. Its threads start only when there is work that needs them."""

    def __init__(self, n_jobs: int | None, report: Report) -> None:
        self.count, self.report = thread_count(n_jobs), report
        super().__init__(self.count)

    def __call__(self, chains: Sequence[Chain], draws: int, thin: int, adapting: bool) -> list[Draws]:
        work = sum(chain.cost for chain in chains) * draws * thin
        if work < (_UNNOTICED_WORK if self.count == 1 else _THREAD_WORK):
            return [chain.run(draws, thin, adapting) for chain in chains]
        total = sum(chain.tuning.sweeps + draws * thin for chain in chains)
        futures = [self.submit(chain.run, draws, thin, adapting) for chain in chains]
        try:
            while (outcome := wait(futures, timeout=0.1, return_when="FIRST_EXCEPTION")).not_done:
                for future in outcome.done:
                    future.result()
                self.report(sum(chain.tuning.sweeps for chain in chains), total)
            return [future.result() for future in futures]
        except BaseException:
            for chain in chains:
                chain.tuning.stop = True
            raise
