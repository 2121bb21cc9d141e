"""The errors and warnings that are particular to cbss."""


class DivergenceError(ArithmeticError):
    """A recursion or a fixed-rate descent left the finite numbers."""


class NotFittedError(ValueError, AttributeError):
    """A separator was asked for results before it saw any data."""


class RuleError(ValueError):
    """A rule cannot be traced or built. The message names the line and the remedy."""


class ConvergenceWarning(UserWarning):
    """An iterative solver stopped at its limit."""


class PrecisionWarning(UserWarning):
    """In fixed point, a separator gives other outputs than in floating point."""


class SaturationWarning(UserWarning):
    """Words of a limited length were often held at their full scale."""


class SeparabilityWarning(UserWarning):
    """The data hold too little to tell some sources apart."""
