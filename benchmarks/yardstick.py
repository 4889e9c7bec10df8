"""The speed of this machine, for comparing its timings with peers' that were taken on another."""

import time
from collections.abc import Callable

import numpy as np

BITS, SHIFTS, GALLERY = 10_240, 15, 2_639
REFERENCE_RATE = 3.9e6
"""`faiss_rate()` on the machine that timed the peers, an AMD Zen 4."""


def cpu_seconds(work: Callable[[], object], *, calls: int = 1, rounds: int = 7) -> float:
    """The CPU time of one call, from the quickest round after a warm-up."""
    work()
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append((time.process_time() - start) / calls)
    return min(times)


def faiss_rate() -> float:
    """Pairs per second of `faiss.hammings` on one core, at 15 shifts of 10,240 bits."""
    import faiss

    faiss.omp_set_num_threads(1)
    random = np.random.default_rng(0)
    turned, gallery = (random.integers(0, 256, (rows, BITS // 8), np.uint8) for rows in (SHIFTS, GALLERY))
    distances = np.empty((GALLERY, SHIFTS), np.int32)
    arguments = faiss.swig_ptr(gallery), faiss.swig_ptr(turned), GALLERY, SHIFTS, BITS // 8, faiss.swig_ptr(distances)
    return GALLERY / cpu_seconds(lambda: faiss.hammings(*arguments), calls=5)


if __name__ == "__main__":
    print(f"faiss.hammings: {faiss_rate() / 1e6:.2f} M pairs/s ({REFERENCE_RATE / 1e6} M on the peers' machine)")
