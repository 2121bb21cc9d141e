"""The laws that sources are drawn from. All have zero mean and unit power."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    PAM = 0
    UNIFORM = 1
    LAPLACE = 2
    GAUSSIAN = 3
    PSK8 = 4


class Law(NamedTuple):
    """Mirrors cbss_law."""

    kind: Kind
    bits: int = 0
    parts: int = 1

    @property
    def is_complex(self) -> bool:
        return self.parts == 2 or self.kind == Kind.PSK8


LAWS = {
    "binary": Law(Kind.PAM, 1),
    "4-PAM": Law(Kind.PAM, 2),
    "uniform": Law(Kind.UNIFORM),
    "Laplace": Law(Kind.LAPLACE),
    "QPSK": Law(Kind.PAM, 1, 2),
    "8-PSK": Law(Kind.PSK8, 3),
    "16-QAM": Law(Kind.PAM, 2, 2),
}


def _key(name: str) -> str:
    """Makes "4-PAM", "4pam" and "pam4" one name."""
    return "".join(filter(str.isalpha, name.lower())) + "".join(filter(str.isdigit, name))


_BY_KEY = {_key(name): law for name, law in LAWS.items()}


def find_law(name: str) -> Law:
    if not isinstance(name, str) or _key(name) not in _BY_KEY:
        raise ValueError(f"unknown source law {name!r}; the laws are {', '.join(LAWS)}")
    return _BY_KEY[_key(name)]


def find_laws(sources: str | Sequence[str], n: int) -> tuple[Law, ...]:
    """One law for all n sources, or one each."""
    names = [sources] * n if isinstance(sources, str) else list(sources)
    if len(names) != n:
        raise ValueError(f"sources names {len(names)} laws, but mixing has {n} columns")
    return tuple(map(find_law, names))
