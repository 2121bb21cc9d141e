"""Tells a table's time and index columns from its signals, and finds the rate."""

import re

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require

pandas = require("pandas", "cli")

TIME = re.compile(
    r"\b(t|(date|time|zeit)(time|stamps?|stempel)?|times|temps|tiempo|elapsed|ms"
    r"|(m|milli|micro)?sec(ond)?s?)\b"
)
INDEX = re.compile(r"#$|\b(n|nr|index|idx|samples?|counter|packet|frame)\b")
SECONDS = {
    r"ms|msecs?|millis(ec(ond)?s?)?": 1e-3,
    r"[uµμ]s(ecs?)?|micros(ec(ond)?s?)?": 1e-6,
    r"ns|nsecs?|nanos(ec(ond)?s?)?": 1e-9,
    r"mins?|minute[ns]?": 60.0,
    r"h|hrs?|hours?": 3600.0,
    r"s|secs?|seconde?s?|sekunden?": 1.0,
}
STAMP = re.compile(r"\d:\d\d:\d\d|\d[ T]\d+:\d\d")  # 01:02 alone may be hours or minutes
LONGEST_BARE_STEP = 0.1  # 0.1 may be 10 Hz in s or 10 kHz in ms; a shorter step is seconds
SPREADSHEET_DAYS = 36_526, 54_789  # the years 2000 to 2050, as spreadsheets number days
MOSTLY = 0.8  # leaves room for pauses, steps back and a counter that wraps at 8
GLANCE = 20_000  # rows that clear most signals, and spare a pass over the rest
TIMED = 200_000  # rows that give the rate to more digits than are kept
PAUSE = 100  # steps; a coarse clock jumps by fewer
ROUGHEST = 0.01  # a rate that is less certain than this is not worth stating


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name).lower()


def is_time(name: str) -> bool:
    return bool(TIME.search(_words(name))) and name != "T"  # T is as often a temperature


def kind(column: NDArray, name: str) -> str | None:
    """Why a column is no signal, if it is not."""
    if len(column) > GLANCE and not kind(column[:GLANCE], name):
        return None
    steps = np.diff(column[np.isfinite(column)].real)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    advances = up > MOSTLY * (up + down)
    if advances and is_time(name):
        return "it is a time"
    if len(steps) < 3 or not advances:
        return None
    if INDEX.search(_words(name)) or np.mean(steps == 1) > MOSTLY:
        return "it is an index or a counter"
    return "it rises at every row" if up == len(steps) else None


def _rate(seconds: NDArray) -> float | None:
    steps = np.diff(seconds)
    if len(steps) == 0 or seconds.max() == seconds[0]:
        return None
    median = np.median(steps)
    agree = abs(steps - median) < 0.51 * median  # 512 Hz to three decimals has steps of 2 and 1
    # With fewer decimals still, the odd steps are many, yet the times never leave a straight line.
    line = np.linspace(seconds[0], seconds[-1], len(seconds))
    if np.sum(~agree) > 2 and abs(seconds - line).max() <= steps[steps > 0].min(initial=np.inf):
        agree[:] = True
    if agree.mean() < MOSTLY or np.ptp(steps[agree]) >= ROUGHEST * steps[agree].sum():
        return None
    rate, doubt = 1 / steps[agree].mean(), np.ptp(steps[agree]) / steps[agree].sum()
    return float(round(rate) if abs(rate - round(rate)) <= doubt * rate else f"{rate:.6g}")


def rate_of_numbers(times: NDArray, name: str) -> tuple[float | None, str]:
    """The rate, and a remark for the user."""
    words = _words(name)
    unit = next((s for u, s in SECONDS.items() if re.search(rf"\b({u})\b", words)), None)
    times = times[np.isfinite(times)][:TIMED]
    rate = _rate(times * (unit or 1))
    if rate is None:
        return None, "its steps are too uneven or coarse for a rate, so give --rate"
    pauses = int(np.sum(np.diff(times) * (unit or 1) * rate > PAUSE))
    gives = f"gives a rate of {rate:g} Hz" + f", apart from pauses: {pauses:,}" * (pauses > 0)
    if unit:
        return rate, f"it {gives}"
    may_be_days = SPREADSHEET_DAYS[0] < times[0] < SPREADSHEET_DAYS[1]
    if rate > 1 / LONGEST_BARE_STEP and not may_be_days and not re.search(r"[(\[]", name):
        return rate, f"taken as seconds, it {gives}"
    return None, "it states no known unit, so give --rate"


def rate_of_stamps(cells: list[str]) -> tuple[float | None, str]:
    texts = [re.sub(r"(?<=:\d\d),", ".", cell) for cell in cells if STAMP.search(cell)]
    stamps = pandas.to_datetime(texts, format="mixed", errors="coerce", utc=True).dropna()
    if len(stamps) < 2:
        return None, "it holds no times of day, so give --rate"
    return rate_of_numbers((stamps - stamps[0]).total_seconds().to_numpy(), "s")
