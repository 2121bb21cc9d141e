"""The laws that sources are drawn from. All have zero mean and unit power."""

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


LAWS = {
    "binary": Law(Kind.PAM, 1),
    "4-PAM": Law(Kind.PAM, 2),
    "uniform": Law(Kind.UNIFORM),
    "Laplace": Law(Kind.LAPLACE),
}


def _key(name: str) -> str:
    """Makes "4-PAM", "4pam" and "pam4" one name."""
    return "".join(filter(str.isalpha, name.lower())) + "".join(filter(str.isdigit, name))


_BY_KEY = {_key(name): law for name, law in LAWS.items()}


def find_law(name: str) -> Law:
    if not isinstance(name, str) or _key(name) not in _BY_KEY:
        raise ValueError(f"unknown source law {name!r}; the laws are {', '.join(LAWS)}")
    return _BY_KEY[_key(name)]
