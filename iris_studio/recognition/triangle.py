"""A symmetric matrix, kept as the cells above its diagonal, row by row."""

import numpy as np


def triangle_places(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """Where pairs of two different rows, either way round, lie among the cells above a matrix's diagonal."""
    rows = np.arange(count, dtype=np.int64)
    starts = rows * (2 * count - rows - 3) // 2 - 1
    return np.where(first < second, starts[first] + second, starts[second] + first)
