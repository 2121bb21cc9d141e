"""Which channels a model reads, and which sources are removed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support import checks, labels, units
from .._support.gaps import filled
from ..files.recording import Recording
from ..measures.likeness import ALIKE, DRIFT, sources_like
from .samples import GoodSamples, columns


def words(texts: Iterable[str]) -> list[str]:
    return [word.strip() for text in texts for word in text.split(",") if word.strip()]


def usual(recording: Recording) -> list[int]:
    return sorted(set(range(recording.channels)) - set(recording.aside))


def channels(recording: Recording, wanted: list[str]) -> list[int]:
    return labels.find_all(wanted, recording.names) if wanted else usual(recording)


def channels_of_model(recording: Recording, wanted: list[str], model: Any) -> list[int]:
    """By name if both have names. Else, or if `wanted` names other channels, in order."""
    picks, fitted = channels(recording, wanted), model._columns
    if fitted and recording.is_named and fitted != [recording.names[k] for k in picks]:
        found = [labels.named(name, recording.names) for name in fitted]
        matched = [same[0] for same in found if len(same) == 1]
        if len(set(matched)) == len(fitted) and (not wanted or set(matched) == set(picks)):
            picks = matched
        elif not wanted:
            missing = [name for name, same in zip(fitted, found) if len(same) != 1] or fitted
            raise ValueError(
                f"the model's channels {labels.some(missing)} are missing or repeated among "
                f"{labels.some(recording.names)}; give --channels, in the model's order"
            )
    if len(picks) != model.n_features_in_:
        lacks_iq = recording.audio_format and np.iscomplexobj(model.mean_)
        raise ValueError(
            f"the model takes {model.n_features_in_} channels, not {len(picks)}; "
            f"give {'--iq' if lacks_iq else '--channels'}"
        )
    if not wanted and (unfit := [recording.names[k] for k in picks if k in recording.aside]):
        raise ValueError(
            f"the model reads {labels.some(unfit)}, which here are bad or at another rate; "
            "fit again, or name all of the model's channels with --channels"
        )
    return picks


def source_numbers(texts: Iterable[str], count: int) -> list[int]:
    numbers: list[int] = []
    for word in words(texts):
        span = labels.RANGE.fullmatch(word)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise ValueError(f"--remove takes source numbers, as in 0,3-5, not {word!r}")
        last = checks.whole_number(int(span[2] or span[1]), "a source's number", 0, count - 1)
        numbers += range(int(span[1]), last + 1)
    return numbers


class Applied:
    """A model that reads some channels of a recording, in their units."""

    def __init__(self, model: Any, recording: Recording, picks: list[int]) -> None:
        self.model, self.recording, self.picks = model, recording, picks
        given = [recording.units[k] for k in picks] if recording.units else []
        self._factors = units.conversion(given, model._units)

    def in_model_units(self, x: NDArray) -> NDArray:
        return x if np.all(self._factors == 1) else x * self._factors

    def transform(self, x: NDArray) -> NDArray:
        return self.model.transform(self.in_model_units(x))

    def sources(self, block: NDArray) -> NDArray:
        """A gap in one channel is a gap in all sources."""
        x = columns(block, self.picks)
        if checks.surely_finite(x):
            return self.transform(x)
        gaps = np.isnan(x)
        y = self.transform(np.where(gaps, 0, x))
        y[gaps.any(1)] = np.nan
        return y

    def cleaned(self, block: NDArray, removed: list[int]) -> NDArray:
        """Gaps stay, and the channels beside them are cleaned too."""
        x = self.in_model_units(columns(block, self.picks))
        y = self.model.transform(filled(x, self.model.components_, self.model.mean_))
        gone = self.model.contribution(y, removed)
        gone /= self._factors
        result = block.astype(np.result_type(block, gone))
        result[:, self.picks] -= gone
        return result

    def sources_like(self, reference: int) -> dict[int, float]:
        """Those that resemble a channel, with their correlations."""
        rate = self.recording.rate or 0
        cutoff = DRIFT if rate > 4 * DRIFT else None
        both = GoodSamples(self.recording, [*self.picks, reference], cutoff).excerpt
        chosen, found = sources_like(self.transform(both[:, :-1]), both[:, -1], rate)
        if not chosen:
            raise ValueError(
                f"no source is like {self.recording.names[reference]}: the closest, "
                f"{found.argmax()}, has a correlation of {found.max():.2f}, and it takes {ALIKE}. "
                "Try --highpass 1, or choose from --plot and give --remove"
            )
        return {k: float(found[k]) for k in chosen}
