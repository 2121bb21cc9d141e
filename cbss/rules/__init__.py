"""Separators written in numpy and run as C, and some well-known ones as baselines."""

from .baselines import HeraultJutten, Infomax, MultiUserCMA, NonlinearPCA
from .rule import Rule

__all__ = ["HeraultJutten", "Infomax", "MultiUserCMA", "NonlinearPCA", "Rule"]
