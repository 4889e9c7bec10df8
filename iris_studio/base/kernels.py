"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that threads share the cores."""
    return _compiled(function, fastmath=False)


def fast_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise. NaN and infinity keep their meaning."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _compiled(function: Function, fastmath: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # With neither the code's folder nor the user's home writable, there is nowhere to cache.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
