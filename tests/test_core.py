"""The border between Python and C: shared constants, and arrays that do not fit."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import F1, sources

import cbss
from cbss import _core
from cbss._support import checks
from cbss._support.kernels import kernels
from cbss.adaptive.stages import Stage
from cbss.lab.job.conditions import Condition
from cbss.lab.job.contenders import Receiver
from cbss.lab.job.sources import Kind
from cbss.lab.report import totals
from cbss.lab.run import kernel
from cbss.reference import frames

BUILD = kernels(np.dtype(float))


def test_the_constants_that_the_reference_reads_are_those_of_c():
    assert (checks.MAX_CHANNELS, checks.DTYPES) == (_core.MAX_CHANNELS, _core.DTYPES)
    assert frames.TILE == _core.FRAME_TILE
    for name in "BATCH", "BINS", "FIRST_BIN", "BIN_SHIFT":
        assert getattr(totals, name) == getattr(_core, name)
    enums = (Condition, _core.Condition), (Kind, _core.LawKind), (totals.Total, _core.Total)
    enums += (totals.SourceTotal, _core.SourceTotal), (Receiver, _core.Receiver)
    for ours, theirs in enums:
        assert dict(ours.__members__) == dict(theirs.__members__)


def misfits(array):
    """Too short along each axis, and of another type."""
    for axis in range(array.ndim):
        yield np.delete(array, 0, axis)
    yield array.astype(np.float32)


def assert_misfits_are_refused(call, *shapes):
    arrays = [np.ones(shape) for shape in shapes]
    call(*arrays)
    for k, array in enumerate(arrays):
        for wrong in misfits(array):
            with pytest.raises((ValueError, TypeError)):
                call(*arrays[:k], wrong, *arrays[k + 1 :])


def test_a_separator_refuses_arrays_that_do_not_fit():
    s = Stage("easi_published", [0.001, -1], 2, np.dtype(float))._separator
    assert_misfits_are_refused(lambda x, y: s.block(x, y, 5), (5, 2), (5, 2))
    assert_misfits_are_refused(s.demixing, (2, 2), 2)
    assert_misfits_are_refused(
        lambda x, y, *model: s.trace(x, y, 5, 2, *model), (5, 2), (5, 2), (3, 2, 2), (3, 2)
    )
    with pytest.raises(ValueError, match="number type"):
        s.demixing(np.ones((2, 2), complex), np.ones(2, complex))


def test_frames_and_solvers_refuse_them():
    lags = np.array([0, 1], np.uintp)
    assert_misfits_are_refused(
        lambda x, *rest: BUILD.frames(x, 4, 3, lags, *rest), (10, 2), 2, (3, 2, 2, 2), (3, 2)
    )
    assert_misfits_are_refused(lambda V: BUILD.rotate(np.ones((3, 3, 1, 4)), V), (3, 3))
    assert_misfits_are_refused(
        lambda u, *out: BUILD.regress(np.ones((3, 3, 1, 4)), u, 0, 0, *out),
        (3, 4),
        (3, 3),
        (len(_core.PairFact), 3, 3),
    )


def test_a_sweep_refuses_them(monkeypatch):
    calls = []
    recorder = SimpleNamespace(sweep=lambda *call: calls.append(call))
    monkeypatch.setattr(kernel, "kernels", lambda _: recorder)
    given = sources("uniform", 20, 2)
    result = cbss.sweep(cbss.NS(), mixing=F1, sources=given, trials=3, every=1, quantiles=True)
    result.replay(0, samples=10)
    for plan, arrays, mixtures, _ in calls:
        BUILD.sweep(plan, arrays, mixtures)
        for name, array in arrays.items():
            for wrong in misfits(array) if isinstance(array, np.ndarray) else ():
                with pytest.raises(ValueError, match=name):
                    BUILD.sweep(plan, arrays | {name: wrong}, mixtures)
        with pytest.raises(ValueError, match="given"):
            BUILD.sweep(plan, arrays | {"given": None}, mixtures)
        with pytest.raises(ValueError, match="mixture"):
            BUILD.sweep(plan, arrays, [(np.ones((1, 2, 1)), 1, 1, False)])
