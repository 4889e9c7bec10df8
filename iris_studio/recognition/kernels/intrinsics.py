"""The names of `vectors`, for kernels. Taking them from here leaves Numba unimported until a kernel is called."""

from typing import Any

from iris_studio.base.kernels import Intrinsic


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return Intrinsic(f"{__package__}.vectors:{name}")
