"""What a sweep can run besides a recursion: oracles, and estimators that are fitted."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support import checks

FIRST_TRIALS = 32  # if all their fits fail, the fault is not in the draws; no task has fewer
SIZES = ("n_sources", "n_components")  # the settings by which estimators take the number of sources


class Receiver(IntEnum):
    """Mirrors cbss_receiver."""

    RECURSION = 0
    ZERO_FORCING = 1
    MMSE = 2
    FITTED = 3


ORACLES = {"mmse": Receiver.MMSE, "zero-forcing": Receiver.ZERO_FORCING}


@dataclass(frozen=True)
class Oracle:
    """A baseline for `sweep`: the linear receiver that knows the mixture at every sample.

    Parameters
    ----------
    kind : {"mmse", "zero-forcing"}
        The first knows the noise power too, and has the highest SINR of any matrix. The second is
        the pseudo-inverse.
    """

    kind: str = "mmse"

    def __post_init__(self) -> None:
        checks.one_of(self.kind, "an oracle's kind", ORACLES)


class Absent:
    """Stands in for an estimator from another library, in a result that was loaded."""

    def __init__(self, _name: str, **settings: Any) -> None:
        vars(self).update(settings)
        self._name = _name

    def fit(self, x: NDArray) -> None:
        raise NotImplementedError(f"a file does not hold {self._name}; run the sweep again")


def is_adaptive(contender: Any) -> bool:
    return hasattr(contender, "method_for")


def is_fixed(contender: Any) -> bool:
    return hasattr(contender, "method_in")


def is_batch(contender: Any) -> bool:
    return hasattr(contender, "fit") and not is_adaptive(contender)


def name_of(contender: Any) -> str:
    return contender._name if isinstance(contender, Absent) else type(contender).__name__


def settings_of(contender: Any) -> dict[str, Any]:
    if isinstance(contender, Oracle):
        return {}
    if hasattr(contender, "get_params"):
        return contender.get_params(deep=False)
    return {k: v for k, v in vars(contender).items() if not k.startswith("_") and k[-1] != "_"}


def with_settings(contender: Any, **settings: Any) -> Any:
    """A copy. If it has scikit-learn's `get_params`, that is unfitted."""
    if is_fixed(contender):  # it takes the settings of the separator inside too
        return type(contender)(**settings_of(contender)).set_params(**settings)
    if hasattr(contender, "get_params"):
        return type(contender)(**settings_of(contender) | settings)
    changed = copy.deepcopy(contender)
    vars(changed).update(settings)
    return changed


class Batch:
    """An estimator as the method of a study."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __repr__(self) -> str:
        """What a checkpoint knows it by."""
        settings = {k: getattr(v, "__name__", v) for k, v in settings_of(self.estimator).items()}
        return f"{name_of(self.estimator)}({settings})"

    def _fresh(self, sources: int, sensors: int, trial: int) -> Any:
        """Tasks are what runs in parallel, and a random start is the trial's own. No fit moves a
        generator on for the next."""
        wanted = {"threads": 1, "random_state": trial % 2**32}
        wanted |= dict.fromkeys(SIZES if sensors > sources else (), sources)
        own = settings_of(self.estimator)
        unset = {name: value for name, value in wanted.items() if own.get(name, 0) is None}
        return with_settings(self.estimator, **copy.deepcopy(own) | unset)

    def _model(self, x: NDArray, sources: int, trial: int) -> NDArray:
        estimator = self._fresh(sources, x.shape[1], trial)
        estimator.fit(x.copy())
        if not hasattr(estimator, "components_"):
            raise TypeError(f"{name_of(estimator)} must leave its demixing matrix in components_")
        B = np.asarray(estimator.components_)
        if np.iscomplex(B).any() and not np.iscomplexobj(x):
            raise ValueError("its components_ are complex, so give the sweep a complex dtype")
        if not B.any(-1).all():
            raise ArithmeticError("an output is silent")
        if B.shape != (sources, x.shape[1]):
            raise ValueError(f"its components_ have the shape {B.shape}, not {sources, x.shape[1]}")
        mean = getattr(estimator, "mean_", None)
        return np.concatenate([B.T.ravel(), np.zeros(x.shape[1]) if mean is None else mean])

    def fitted(
        self,
        draws: Iterable[NDArray],
        sources: int,
        trials: range,
        points: NDArray,
        stop: Any = b"\0",
    ) -> NDArray:
        """(trials, points, B by columns and the mean), from each trial's (samples, sensors). A fit
        that fails gives NaN, unless those of all the first trials do, with all their samples."""
        found, failures, first = [], 0, range(min(FIRST_TRIALS, len(trials)))
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # the index tells how each fit came out
            for x, trial in zip(draws, trials):
                found.append(np.full((len(points), (sources + 1) * x.shape[1]), np.nan, x.dtype))
                for model, count in () if stop[0] else zip(found[-1], points):
                    try:
                        model[:] = self._model(x[:count], sources, trial)
                    except ArithmeticError:
                        continue
                    except NotImplementedError:
                        raise
                    except (ValueError, RuntimeError) as error:
                        failures += trial in first and count == points[-1]
                        if failures == len(first):
                            raise self._unfit(error) from error
        return np.array(found)

    def _unfit(self, error: Exception) -> ValueError:
        reason = str(error).partition("\n")[0]
        return ValueError(f"{name_of(self.estimator)} cannot be fitted: {reason}; it is {self}")
