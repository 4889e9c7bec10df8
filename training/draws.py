"""Random draws that the scenes share."""

import numpy as np

Random = np.random.Generator


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def either_sign(random: Random) -> int:
    return 1 if random.random() < 0.5 else -1


def tint(random: Random, channels: int, strength: float) -> np.ndarray:
    """(channels,) float32 gains about 1: mostly between warm and cool, and a little between green and magenta."""
    if channels == 1:
        return np.ones(1, np.float32)
    warmth, greenness = random.normal(0, strength, 2)
    return np.exp([warmth, 0.3 * greenness, -warmth]).astype(np.float32)
