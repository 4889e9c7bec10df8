"""Long work on all cores, with progress and cancellation."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[int, int], None]
"""Called with (done, total). It stops the work by raising `Cancelled`."""


def silent(done: int, total: int) -> None:
    """The progress callback of work that nobody watches."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report one stage of a job as the stretch from `start` to `end` (fractions) of the whole."""
    return lambda done, total: progress(round(1000 * (start + (end - start) * done / max(total, 1))), 1000)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress = silent,
    *,
    chunk: int = 1,
    threads: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(item)` in order. Only a few chunks run ahead, so memory is bounded and a cancel is quick."""
    workers = threads or cores()
    starts = iter(range(0, len(items), chunk))
    pending: deque[Future[list[Result]]] = deque()
    pool = ThreadPoolExecutor(workers)

    def run(start: int) -> list[Result]:
        return [function(item) for item in items[start : start + chunk]]

    done = 0
    try:
        while True:
            while len(pending) < 4 * workers and (start := next(starts, None)) is not None:
                pending.append(pool.submit(run, start))
            if not pending:
                return
            results = pending.popleft().result()
            yield from results
            done += len(results)
            progress(done, len(items))
    finally:
        pool.shutdown(cancel_futures=True)
