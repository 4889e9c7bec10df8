"""Keeps glibc from hoarding freed memory, which adds up over a day. Other systems need nothing."""

import ctypes
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before threads start. Else each gets a heap of its own, whose end is never given back."""
    if set_option := getattr(_LIBC, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Call it after long work."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
