"""Doty-Humphrey's SFC64 generator, one stream per trial, and the functions that shape its bits."""

import numpy as np
from numpy.typing import NDArray

WARM_UP_DRAWS = 20
QUARTER_TURN = 2**30
FOR_SOURCES, FOR_MIXTURES, FOR_NOISE, FOR_LEVELS, FOR_FADING = range(5)


class Generator:
    """The state (a, b, c, counter) starts as (seed, trial, stream, 1)."""

    def __init__(self, seed: int, trials: NDArray, stream: int, dtype: np.dtype) -> None:
        self.dtype, self.counter = dtype, 1
        self.b: NDArray = trials.astype(np.uint64)
        self.a: NDArray = np.full_like(self.b, seed)
        self.c: NDArray = np.full_like(self.b, stream)
        for _ in range(WARM_UP_DRAWS):
            self.draw()

    def draw(self) -> NDArray:
        result = self.a + self.b + self.counter
        self.counter += 1
        self.a = self.b ^ (self.b >> 11)
        self.b = self.c + (self.c << 3)
        self.c = ((self.c << 24) | (self.c >> 40)) + result
        return result

    def words(self, count: int) -> NDArray:
        """32-bit words, (count, trials): each draw's low half, then its high half."""
        draws = [self.draw() for _ in range(-(-count // 2))]
        return np.array([half.astype(np.uint32) for d in draws for half in (d, d >> 32)])[:count]

    def unit_interval(self, words: NDArray) -> NDArray:
        """In (0, 1], from the upper 31 bits. The lowest is left for a sign."""
        return ((words >> 1).astype(self.dtype) + 0.5) * 2.0**-31

    def uniform(self, count: int) -> NDArray:
        """Between -1/2 and 1/2."""
        return self.unit_interval(self.words(count)) - 0.5

    def laplace(self, count: int) -> NDArray:
        words = self.words(count)
        return with_sign(words, minus_log(self.unit_interval(words)))

    def gaussian(self, count: int) -> NDArray:
        """By the Box-Muller method; `count` is even."""
        words = self.words(count)
        low, high = words[0::2], words[1::2]
        radius = with_sign(low, np.sqrt(2 * minus_log(self.unit_interval(low))))
        half = (self.unit_interval(high) - 0.5) * 1.5707963267948966
        q = half * half
        sine = half + half * q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880))))
        square = sine * sine
        pairs = radius * (1 - 2 * square), radius * (2 * sine * np.sqrt(1 - square))
        return np.stack(pairs, 1).reshape(count, -1)


def with_sign(words: NDArray, values: NDArray) -> NDArray:
    return values * (1 - 2 * (words & 1).astype(values.dtype))


def cosine(turn: NDArray, dtype: np.dtype) -> NDArray:
    """Of 32-bit words as shares of a turn, to 1e-9."""
    x = (abs((turn >> 1).astype(dtype) * 2.0**-31 - 0.5) - 0.25) * 6.283185307179586
    q = x * x
    series = 1 / 362880 + q * (-1 / 39916800 + q * (1 / 6227020800))
    return x + x * q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * series)))


def minus_log(u: NDArray) -> NDArray:
    """-log(u) for u in (0, 1], to 1e-9."""
    integer, shift = f"i{u.itemsize}", np.finfo(u.dtype).nmant
    halvings = (np.array(1.4142135623730951, u.dtype).view(integer) - u.view(integer)) >> shift
    m = (u.view(integer) + (halvings << shift)).view(u.dtype)  # between sqrt(1/2) and sqrt(2)
    s = (m - 1) / (m + 1)
    q = s * s
    series = 2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9))))
    return halvings.astype(u.dtype) * 0.6931471805599453 - s * series
