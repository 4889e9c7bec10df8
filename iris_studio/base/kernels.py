"""The one way that hot loops are compiled. Numba is imported when the first of them is called."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_PREPARING = threading.Lock()


class Intrinsic(NamedTuple):
    """Stands in for one of Numba's intrinsics among a kernel's globals, since defining one imports Numba."""

    home: str
    """As `module:attribute`."""


class _Kernel:
    def __init__(self, function: Callable[..., Any], fastmath: Any) -> None:
        update_wrapper(self, function)
        self.py_func, self._fastmath = function, fastmath
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._dispatcher or self._prepared())(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """By this Numba lets one kernel call another."""
        return (self._dispatcher or self._prepared())._numba_type_

    def _prepared(self) -> Any:
        import numba

        with _PREPARING:
            if self._dispatcher is None:
                _define_intrinsics(self.py_func.__globals__)
                dispatcher: Any = numba.njit(nogil=True, error_model="numpy", fastmath=self._fastmath)(self.py_func)
                # With neither the code's folder nor the user's home writable, there is nowhere to cache.
                with suppress(RuntimeError):
                    dispatcher.enable_caching()
                    dispatcher._cache.load_overload = partial(_load_compiled, dispatcher._cache)
                self._dispatcher = dispatcher
        return self._dispatcher


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that threads share the cores."""
    return cast(Function, _Kernel(function, fastmath=False))


def fast_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN and infinity keep their meaning."""
    return cast(Function, _Kernel(function, fastmath={"reassoc", "contract", "arcp", "nsz"}))


def _load_compiled(cache: Any, signature: Any, context: Any) -> Any:
    """Numba's own way first imports all of its compiler and SciPy's BLAS, though only its run time is needed."""
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def _define_intrinsics(names: dict[str, Any]) -> None:
    """In a kernel's module and in those of the kernels that it imports. Numba must know them before it compiles."""
    modules = [names]
    for module in modules:
        for name, value in list(module.items()):
            if isinstance(value, Intrinsic):
                module[name] = resolve_name(value.home)
            elif isinstance(value, _Kernel) and all(value.py_func.__globals__ is not seen for seen in modules):
                modules.append(value.py_func.__globals__)
