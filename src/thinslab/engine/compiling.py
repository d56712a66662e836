"""How kernels are compiled, and cached so that they never go stale."""

import functools
import hashlib
import inspect
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite.binding import Linkage
from numba.core import event
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counts, which threads would fight over.
# Infinities and NaN keep their meaning: a proposal that produces one is rejected.
OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}
_njit: Any = numba.njit  # its annotations do not list the options used here


class _Linking(Compiler):
    """A compiler whose `finish` takes the place of Numba's last optimisation, once the callees are linked in."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library.enable_object_caching()
        library._optimize_final_module = lambda: self.finish(
            library,
            [
                callee
                for callee in library.get_defined_functions()
                if callee.linkage != Linkage.external and "thinslab" in callee.name
            ],
        )
        return super().compile_extra(function)

    def finish(self, library: Any, callees: list[Any]) -> None:
        """Leave the work to the entry points. Numba would repeat it for every caller on the way up to them."""
        for callee in callees:
            callee.linkage = Linkage.available_externally


class _SelfContained(_Linking):
    def finish(self, library: Any, callees: list[Any]) -> None:
        """Optimise private copies of the kernels, under names that no other build can bind to."""
        suffix = uuid.uuid4().hex[:12]
        for callee in callees:
            callee.linkage, callee.name = Linkage.internal, f"{callee.name}.{suffix}"
        type(library)._optimize_final_module(library)


def kernel(function: Function, **options: Any) -> Function:
    """A compiled function that only other compiled functions call."""
    compiled = _njit(
        **OPTIONS | options, pipeline_class=_Linking, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)
    # Numba would compile it afresh for each constant that it is called with.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda given, named: resolve([*map(numba.types.unliteral, given)], named)
    return compiled


def formula(function: Function) -> Function:
    """A scalar kernel that is inlined, so that loops over it vectorise, and keeps its order of operations."""
    return kernel(function, forceinline=True, fastmath={"contract"})


def entry_point(function: Function) -> Function:
    """A kernel that Python calls. It releases the GIL and is cached on disk."""
    return _njit(cache=True, nogil=True, pipeline_class=_SelfContained, no_cfunc_wrapper=True, **OPTIONS)(
        _keyed_on_sources(function)
    )


def callback(function: Callable[..., Any], signature: str) -> Any:
    """A cached C function, which the engine calls by address without being compiled again."""
    return numba.cfunc(signature, cache=True, pipeline_class=_SelfContained, **OPTIONS)(
        _keyed_on_sources(function)
    )


def _keyed_on_sources(function: Function) -> Function:
    # Numba names a cache file after the function and watches only the file that defines it.
    source = _engine_sources() + Path(inspect.getfile(function)).read_bytes()
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(source).hexdigest()[:16]}"
    return function


@functools.cache
def _engine_sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))


class _CompileNotice(event.Listener):
    """Says once why a run is slow to start."""

    def __init__(self) -> None:
        self.unsaid = threading.Lock()

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("thinslab.") and self.unsaid.acquire(blocking=False):
            print(
                "thinslab: compiling a part of the sampler. It is kept, so later runs start at once.",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
