"""The laws that sources are drawn from. All have zero mean and unit power."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ..._support import checks


class Kind(IntEnum):
    PAM = 0
    UNIFORM = 1
    LAPLACE = 2
    GAUSSIAN = 3
    PSK8 = 4
    GIVEN = 5


class Law(NamedTuple):
    """Mirrors cbss_law."""

    kind: Kind
    bits: int = 0
    parts: int = 1
    period: int = 0

    @property
    def is_complex(self) -> bool:
        return self.parts == 2 or self.kind == Kind.PSK8

    @property
    def symbol_bits(self) -> int:
        """0 unless decisions can be counted."""
        return self.bits * self.parts * self.is_alphabet

    @property
    def is_alphabet(self) -> bool:
        return self.bits > 0 and self.period == 0


@dataclass(frozen=True)
class Modulated:
    """A source whose power is redrawn every `period` samples, from an exponential law."""

    law: str = "Gaussian"
    period: int = 100


LAWS = {
    "binary": Law(Kind.PAM, 1),
    "BPSK": Law(Kind.PAM, 1),
    **{f"{2**bits}-PAM": Law(Kind.PAM, bits) for bits in range(1, 9)},
    "uniform": Law(Kind.UNIFORM),
    "Laplace": Law(Kind.LAPLACE),
    "Gaussian": Law(Kind.GAUSSIAN),
    "QPSK": Law(Kind.PAM, 1, 2),
    "8-PSK": Law(Kind.PSK8, 3),
    **{f"{4**bits}-QAM": Law(Kind.PAM, bits, 2) for bits in range(2, 5)},
    "complex Gaussian": Law(Kind.GAUSSIAN, parts=2),
}


def _key(name: str) -> str:
    """Makes "4-PAM", "4pam" and "pam4" one name."""
    return "".join(filter(str.isalpha, name.lower())) + "".join(filter(str.isdigit, name))


_BY_KEY = {_key(name): law for name, law in LAWS.items()}


def find_law(source: str | Modulated) -> Law:
    if isinstance(source, Modulated):
        return find_law(source.law)._replace(
            period=checks.whole_number(source.period, "period", most=2**48)
        )
    if not isinstance(source, str) or _key(source) not in _BY_KEY:
        raise ValueError(f"unknown source law {source!r}; the laws are {', '.join(LAWS)}")
    return _BY_KEY[_key(source)]
