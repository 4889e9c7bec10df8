"""Gives freed memory back to the system."""

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """Call it after long work. glibc keeps what each thread has freed for later use, which adds up over a day."""
    if _TRIM:
        _TRIM(0)
