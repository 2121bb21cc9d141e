"""Runs a rule's methods on symbols, and collects what they compute into a Program."""

import inspect
import itertools
import json
import linecache
import math
import numbers
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._support import checks
from ..errors import RuleError
from . import (
    array_functions,  # noqa: F401  (importing it teaches Traced numpy's functions)
    values,
)
from .arrays import Traced, cells_of, read_only
from .context import is_users, tracing
from .creation import creating_traced_arrays
from .graph import MAX_OPERATIONS, Graph
from .operations import needed, operands
from .program import KINDS, ROOTS, Program, Slot
from .scalar_functions import less
from .settings import as_text, identities, is_number
from .values import Cell, Complex, Count, Value


def _place(file: str, line: int, function: str) -> str:
    code = linecache.getline(file, line).strip()
    return f'File "{file}", line {line}, in {function}\n' + f"    {code}\n" * bool(code)


@contextmanager
def _blaming(method: Callable) -> Iterator[None]:
    """An error names the user's line. If the method has returned, that is its last."""
    try:
        yield
    except Exception as error:
        code = getattr(inspect.unwrap(method), "__code__", None)
        last = code and max(line or 0 for *_, line in code.co_lines())
        place = _place(code.co_filename, last, code.co_name) if code and last else ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if is_users(frame.f_globals):
                place = _place(frame.f_code.co_filename, line, frame.f_code.co_name)
        # numpy wraps what goes wrong in assigning to an array.
        cause = error.__cause__ if isinstance(error.__cause__, RuleError) else error
        kind = "" if isinstance(cause, RuleError) else f"{type(cause).__name__}: "
        blamed = RuleError(f"{place}{kind}{cause}")
        vars(blamed)["is_foreign"] = bool(kind)
        raise blamed from None


def _kind(array: Traced) -> str:
    if array.is_mask:
        return "flag"
    return "real" if all(map(values.is_real, array.cells.flat)) else "complex"


def _arrays(state: Any, method: str) -> dict[str, Traced]:
    if not isinstance(state, Mapping) or not all(isinstance(name, str) for name in state):
        raise RuleError(f'{method} must give the state as a dict of named arrays, like {{"B": B}}')
    for name, value in state.items():
        is_ragged = isinstance(value, list | tuple) and len({cells_of(a).shape for a in value}) > 1
        if is_ragged or isinstance(value, Mapping):
            raise RuleError(f"the state's {name!r} is not one array; give each of its parts a name")
    return {name: Traced(cells_of(value)) for name, value in state.items()}


def _like(first: Any, array: Traced) -> Any:
    """In the form that `start` gave: lists and tuples stay so, and what was complex stays so."""
    if type(first) in (list, tuple) and first:
        return type(first)(map(_like, first, array))
    return array.astype(complex) if Traced(cells_of(first)).is_complex else array


def _shared(state: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The pairs of names that hold one array, or views of it."""
    arrays = {
        name: a.cells if isinstance(a, Traced) else a
        for name, a in state.items()
        if isinstance(a, Traced | np.ndarray) and a.ndim
    }
    pairs = itertools.combinations(arrays, 2)
    return [(a, b) for a, b in pairs if np.shares_memory(arrays[a], arrays[b])]


class Tracer:
    """One run through a rule, with a new graph. Settings of a `plain` type stay as they are."""

    def __init__(self, rule: Any, channels: int, sources: int, dtype: np.dtype, plain: Any) -> None:
        self.channels, self.sources, self.dtype = channels, sources, dtype
        self.given = {name: getattr(rule, name) for name in rule.setting_names()}
        known = [float(value) if is_number(value) else 0.0 for value in self.given.values()]
        self.graph = Graph(checks.real_dtype(dtype), known)
        self.first: Mapping[str, Any] = {}  # what start gave
        self.rule = object.__new__(type(rule))
        vars(self.rule).update(n_sources=sources, _is_traced=True)
        for k, (name, value) in enumerate(self.given.items()):
            vars(self.rule)[name] = self._setting(k, value, isinstance(value, plain))

    def _setting(self, k: int, value: Any, is_plain: bool) -> Any:
        if is_number(value) and not is_plain:
            setting = Traced(cells_of(self._leaf("setting", k)))
            setting.given_as = type(value)
            return setting
        self.graph.baked.add(k)
        if not isinstance(value, np.ndarray):
            return value
        if value.dtype.kind in "fc" and not is_plain:
            return read_only(cells_of(value))
        view = value.view()
        view.flags.writeable = False
        return view

    def _leaf(self, name: str, k: int) -> Value:
        return Value(self.graph, self.graph.put(name, k))

    def _leaves(self, name: str, first: int, slot: Slot) -> Traced:
        reals = [self._leaf(name, first + k) for k in range(slot.reals)]
        cells: list[Cell] = list(map(values.as_mask, reals)) if slot.kind == "flag" else reals
        if slot.kind in ("count", "complex"):
            cells = list(map(Count if slot.kind == "count" else Complex, reals[::2], reals[1::2]))
        return Traced(np.array(cells, object).reshape(slot.shape))

    def _state(self, slots: list[Slot]) -> dict[str, Any]:
        firsts = np.cumsum([0, *(slot.reals for slot in slots)]).tolist()
        return {
            slot.name: _like(self.first[slot.name], self._leaves("state", k, slot))
            for slot, k in zip(slots, firsts)
        }

    def _roots(self, array: Traced, kind: str) -> list[int]:
        reals: list[Cell] = []
        for a in array.cells.flat:
            if kind == "count" and type(a) is Count:
                carry = values.where(less(a.low, Count.CARRY), 0.0, 1.0)
                reals += a.high + carry, a.low - carry * Count.CARRY
            elif kind == "count":
                reals += 0.0, values.as_real(a)
            else:
                reals += values.parts(a)[: 2 if kind == "complex" else 1]
        return [values.node(self.graph, a) for a in reals]

    def _signals(self, given: Any, what: str, shape: tuple[int, ...]) -> list[int]:
        array = Traced(cells_of(given))
        if array.shape != shape:
            raise RuleError(f"{what} has the shape {array.shape}, and must have {shape}")
        if self.dtype.kind != "c" and _kind(array) == "complex":
            raise RuleError(
                f"{what} is complex, but the samples are real; give complex samples, or take .real"
            )
        return self._roots(array.T, "complex" if self.dtype.kind == "c" else "real")

    def start(self) -> dict[str, Traced]:
        with _blaming(self.rule.start):
            self.first = self.rule.start(self.channels)
            state = _arrays(self.first, "start")
            if sum(array.size for array in state.values()) > MAX_OPERATIONS // 2:
                raise RuleError(f"the state has over {MAX_OPERATIONS // 2:,} values, the limit")
            for name, array in state.items():
                constants = [a for cell in array.cells.flat for a in values.parts(cell)]
                if not all(math.isfinite(a) for a in constants if isinstance(a, numbers.Real)):
                    raise RuleError(f"{name!r} must start finite; for a bound take 1e30")
            return state

    def matrix(self, state: dict[str, Traced]) -> Traced:
        with _blaming(self.rule.demixing):
            B = Traced(cells_of(self.rule.demixing(state)))
            B = B.reshape(1, -1) if B.ndim == 1 else B
            if B.ndim != 2 or not 1 <= len(B) <= B.shape[1] == self.channels:
                raise RuleError(
                    f"the demixing matrix has the shape {B.shape}; it must have a column for each "
                    f"of {self.channels} channels, and a row for each of as many outputs or fewer"
                )
            return B

    def _updated(self, slots: list[Slot], outputs: int) -> tuple[list[int], dict[str, Traced]]:
        kind = "complex" if self.dtype.kind == "c" else "real"
        x = self._leaves("input", 0, Slot("x", (self.channels,), kind))
        with _blaming(self.rule.update):
            old = self._state(slots)
            before = {name: cells_of(a).copy() for name, a in old.items()}
            found = self.rule.update(dict(old), x)
            if not isinstance(found, tuple | list) or len(found) != 2:
                raise RuleError('update must return the output and the state, like y, {"B": B}')
            y, state = Traced(cells_of(found[0])), _arrays(found[1], "update")
            if set(state) != {slot.name for slot in slots}:
                raise RuleError(
                    f"the state has the names {list(state)}, but start gave it "
                    f"{[slot.name for slot in slots]}; return all of those, and no others"
                )
            for name, shape, _ in slots:
                if state[name].shape != shape:
                    raise RuleError(
                        f"the state's {name!r} changes its shape from {shape} to "
                        f"{state[name].shape}; make it in start as it is to stay"
                    )
            for pair in _shared(self.first) + _shared(found[1]):
                if any((cells_of(old[name]) != before[name]).any() for name in pair):
                    raise RuleError(
                        f"the state's {pair[0]!r} and {pair[1]!r} are one array, and it is changed "
                        "in place, which in numpy changes both; give one of them a .copy()"
                    )
            y = y.ravel() if y.shape == (outputs, 1) else y
            return self._signals(np.atleast_1d(y), "the output", (outputs,)), state

    def _widened(self, slot: Slot, first: int, new: Traced) -> Slot:
        """With the kind that it takes to hold its new value too."""
        kind = _kind(new)
        if slot.shape == () and slot.kind == kind == "real" and self.graph.dtype.itemsize == 4:
            nodes, old = self.graph.nodes, self._leaf("state", first).number
            one_more = ("add", *sorted([old, self.graph.constant(1)]))
            kind = "count" if nodes[self._roots(new, kind)[0]] == one_more else kind
        return slot._replace(kind=max(slot.kind, kind, key=KINDS.index))

    def program(self, kinds: dict[str, str]) -> Program | dict[str, str]:
        """Or, if the state needs wider kinds than these and its start's, those."""
        start = self.start()
        slots = [Slot(name, a.shape, kinds.get(name, _kind(a))) for name, a in start.items()]
        B = self.matrix(self._state(slots))
        output, new = self._updated(slots, len(B))
        firsts = np.cumsum([0, *(slot.reals for slot in slots)]).tolist()
        wider = [self._widened(slot, k, new[slot.name]) for slot, k in zip(slots, firsts)]
        if wider != slots:
            return {slot.name: slot.kind for slot in wider}
        with _blaming(self.rule.demixing):
            demixing = self._signals(B, "the demixing matrix", B.shape)
        with _blaming(self.rule.channel_means):
            means = cells_of(self.rule.channel_means(self._state(slots)))
            demixing += self._signals(
                np.broadcast_to(means, self.channels), "the mean", B.shape[1:]
            )
        first, update = (
            [k for slot in slots for k in self._roots(state[slot.name], slot.kind)]
            for state in (start, new)
        )
        return self._pruned(slots, first, output, update, demixing)

    def _pruned(self, slots: list[Slot], *roots: list[int]) -> Program:
        graph = self.graph
        kept = needed(graph.nodes, [k for some in roots for k in some])
        numbers = {old: new for new, old in enumerate(kept)}
        nodes = [graph.nodes[k] for k in kept]
        baked = {name: v for k, (name, v) in enumerate(self.given.items()) if k in graph.baked}
        return Program(
            self.dtype.name,
            self.channels,
            self.sources,
            tuple(self.given),
            json.dumps({name: as_text(value) for name, value in baked.items()}),
            tuple(slots),
            tuple((n[0], *map(numbers.get, n[1:])) if operands(n) else n for n in nodes),
            **{name: tuple(numbers[k] for k in some) for name, some in zip(ROOTS, roots)},
            lines=tuple(graph.lines[k] for k in kept),
            identities=identities(self.given),
        )


@contextmanager
def _tracer(rule: Any, *size: Any) -> Iterator[Tracer]:
    tracer = Tracer(rule, *size)
    with creating_traced_arrays(rule), tracing(tracer.graph):
        yield tracer


def _trace_once(rule: Any, *size: Any, kinds: Any) -> Program:
    while not isinstance(kinds, Program):
        with _tracer(rule, *size) as tracer:
            kinds = tracer.program(kinds)
    return kinds


def trace(rule: Any, sensors: int, sources: int, dtype: np.dtype) -> Program:
    """Where a library takes no symbol, as for a seed, whole settings are tried as they are, and
    then all."""
    for plain in (), numbers.Integral:
        try:
            return _trace(rule, sensors, sources, dtype, plain)
        except RuleError as error:
            if not vars(error).get("is_foreign"):
                raise
    return _trace(rule, sensors, sources, dtype, object)


def _trace(rule: Any, sensors: int, sources: int, dtype: np.dtype, plain: Any) -> Program:
    """For all sensors if the rule itself gives fewer outputs. Else for the subspace stage's."""
    channels = sensors
    if sources < sensors:
        with _tracer(rule, sensors, sources, dtype, plain) as tracer:
            is_square = len(tracer.matrix(tracer.start())) == sensors
        channels = sources if is_square else sensors
    program = _trace_once(rule, channels, sources, dtype, plain, kinds={})
    kinds = {slot.name: slot.kind for slot in program.slots}
    if _trace_once(rule, channels, sources, dtype, plain, kinds=kinds).digest != program.digest:
        with _blaming(rule.update):
            raise RuleError(
                "the rule computes something else each time it is called, so it draws random "
                "numbers or keeps values outside its state. Keep them in the state; for a random "
                "start use np.random.default_rng(seed) inside start"
            )
    return program
