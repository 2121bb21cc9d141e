"""Every reference recursion, by the name of its method."""

from . import ns, pws  # noqa: F401  (defining a recursion registers it)
from .recursion import Recursion

RECURSIONS = Recursion.by_method
