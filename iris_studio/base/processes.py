"""Worker processes, for long batches that spend too much time in Python for threads to fill the cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 16
_function: Callable[[Any], Any] | None = None
"""In a worker, what it was sent to do."""


class _Untold(Exception):
    """This worker has not been sent the function yet."""


@contextmanager
def worker_processes(function: Callable[[Item], Result]) -> Iterator[Callable[[Item], Result]]:
    """Yields a stand-in for `function` that waits for a worker's answer. Call it from as many threads as suit.

    The function may hold a large network, so it is sent only when a worker lacks it. Among a worker's first
    arguments it would hang the parent for good, if the worker died while starting.
    """

    def call(item: Item) -> Result:
        try:
            return pool.submit(_work, item).result()
        except _Untold:
            return pool.submit(_work, item, function).result()

    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(cores(), _MOST_WORKERS), context, _serve_the_parent) as pool:
        try:
            yield call
        except BrokenProcessPool as error:
            raise StudioError(
                "A worker process died, perhaps for lack of memory. What was finished is kept."
            ) from error


def _work(item: object, function: Callable[[Any], Any] | None = None) -> Any:
    global _function
    if (_function := _function or function) is None:
        raise _Untold
    return _function(item)


def _serve_the_parent() -> None:
    """Leave Ctrl+C to the parent, and do not outlive it."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
