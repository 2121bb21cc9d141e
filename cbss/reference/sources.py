"""Draws sources, a tile of samples at a time."""

import numpy as np
from numpy.typing import NDArray

from ..lab.job.sources import Kind, Law
from .arithmetic import from_parts
from .random import Generator

TILE = 32


def pam_spacing(bits: int, dtype: np.dtype) -> NDArray:
    """Half the distance between the levels of a PAM alphabet with unit power."""
    return np.sqrt(3 / dtype.type(4**bits - 1))


def _fields(generator: Generator, bits: int) -> NDArray:
    """Each word is cut into as many fields as fit; a tile starts a new draw."""
    per_word = 32 // bits
    words = generator.words(-(-TILE // per_word))
    shifts = np.arange(per_word, dtype=np.uint32)[:, None] * bits
    return ((words[:, None] >> shifts) & (2**bits - 1)).reshape(-1, words.shape[1])[:TILE]


def _part(generator: Generator, law: Law, amplitude: float) -> NDArray:
    scalar = generator.dtype.type
    if law.kind == Kind.PAM:
        levels = _fields(generator, law.bits).astype(scalar) - (2**law.bits - 1) / 2
        return levels * (2 * pam_spacing(law.bits, generator.dtype) * amplitude)
    draw, unit = {
        Kind.UNIFORM: (generator.uniform, 3.4641016151377544),
        Kind.LAPLACE: (generator.laplace, 0.7071067811865476),
        Kind.GAUSSIAN: (generator.gaussian, 1),
    }[law.kind]
    return draw(TILE) * (scalar(unit) * amplitude)


def draw_source(generator: Generator, law: Law) -> NDArray:
    """(TILE, trials)"""
    half = 0.7071067811865476
    if law.kind == Kind.PSK8:
        points = np.outer([1, 1j, -1, -1j], [1, half + half * 1j]).ravel()
        return points.astype(np.result_type(generator.dtype, np.complex64))[_fields(generator, 3)]
    if law.parts == 2:
        return from_parts(_part(generator, law, half), _part(generator, law, half))
    return _part(generator, law, 1)
