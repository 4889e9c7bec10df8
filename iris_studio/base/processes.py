"""Worker processes, for long batches that spend too much time in Python for threads to fill the cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import cores

_MOST_WORKERS = 16


@contextmanager
def worker_processes() -> Iterator[Callable[..., Any]]:
    """Yields `call(function, *arguments)`, which waits for a worker's answer. Call it from as many threads as suit."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(cores(), _MOST_WORKERS), context, _serve_the_parent) as pool:
        try:
            yield lambda function, *arguments: pool.submit(function, *arguments).result()
        except BrokenProcessPool as error:
            raise StudioError(
                "A worker process died, perhaps for lack of memory. What was finished is kept."
            ) from error


def _serve_the_parent() -> None:
    """Leave Ctrl+C to the parent, and do not outlive it."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
