"""Random numbers that come out the same for ever, and their rounding.

Links hold a recipe instead of rows, so nothing here may change. NumPy keeps the streams of `RandomState` fixed.
"""

from dataclasses import dataclass

import numpy as np

SHORT_ROWS = 1_000  # this many rows have few decimals, for arithmetic by hand
EXTRA_DECIMALS = 3  # later rows have more, or a big table would be mostly duplicates


@dataclass
class Chance:
    """Hands out columns of random numbers. Each has its own stream, so more rows or columns leave the rest alone."""

    seed: int
    size: int
    columns_drawn: int = 0

    def uniform(self, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        return low + (high - low) * self._next_stream().random_sample(self.size)

    def normal(self) -> np.ndarray:
        return self._next_stream().standard_normal(self.size)

    def _next_stream(self) -> np.random.RandomState:
        self.columns_drawn += 1
        return np.random.RandomState([self.seed, self.columns_drawn])


def rounded(column: np.ndarray, decimals: int) -> np.ndarray:
    """Round a column, which also hides the last bits in which platforms differ. Adding 0.0 turns -0.0 into 0.0."""
    short, long = column[:SHORT_ROWS].round(decimals), column[SHORT_ROWS:].round(decimals + EXTRA_DECIMALS)
    return np.concatenate([short, long]) + 0.0
