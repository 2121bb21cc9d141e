"""One separator's share of a sweep, in the form that both C and the reference read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .conditions import Condition
from .contenders import Receiver
from .mixtures import Course, Mixture
from .sources import Law


@dataclass(frozen=True)
class Study:
    method: Any  # the name of a built-in or an oracle, the Program of a rule, or a Batch
    settings: NDArray  # (cells, settings), real
    conditions: NDArray  # (cells, conditions), real
    laws: tuple[Law, ...]
    powers: NDArray  # of the sources
    given: NDArray | None  # (1 or trials, samples, sources)
    mixtures: tuple[Mixture, ...]
    course: Course
    trials: range
    samples: int
    every: int
    seed: int
    separated: float
    noisy: bool
    quantiles: bool
    symbol_errors: bool
    amplitudes: NDArray | None = None  # by which the columns of every mixture are scaled
    carriers: NDArray | None = None  # in 2^-64 cycles a sample
    received: float = 0.0  # the mean power at all sensors together, along knots
    most_sources: int = 0  # in any study of its design, since their totals are joined
    receiver: Receiver = Receiver.RECURSION
    fitted: NDArray | None = None  # (trials, fits, B by columns and the mean), once there are any
    fitted_every: int = 0

    @property
    def measures_outputs(self) -> bool:
        return self.noisy or self.symbol_errors

    @property
    def is_fixed(self) -> bool:
        return hasattr(self.method, "input_format")

    @property
    def rounds_coefficients(self) -> bool:
        return bool(self.conditions[:, Condition.COEFFICIENT_STEP].any())

    @property
    def dtype(self) -> np.dtype:
        return self.mixtures[0].matrices.dtype

    @property
    def sensors(self) -> int:
        return self.mixtures[0].matrices.shape[1]

    @property
    def point_count(self) -> int:
        return -(-self.samples // self.every)

    @property
    def points(self) -> NDArray:
        """The sample counts at which the index is taken."""
        return np.minimum(self.every * np.arange(1, self.point_count + 1), self.samples)

    def part(self, cells: slice, trials: slice) -> "Study":
        def of_trials(array: NDArray) -> NDArray:
            return array[trials] if len(array) > 1 else array

        knots = self.course.knots
        return replace(
            self,
            settings=self.settings[cells],
            conditions=self.conditions[cells],
            given=None if self.given is None else of_trials(self.given),
            mixtures=tuple(m._replace(matrices=of_trials(m.matrices)) for m in self.mixtures),
            course=self.course._replace(knots=None if knots is None else of_trials(knots)),
            trials=self.trials[trials],
        )
