"""The tables of csrc/cbss_methods.h say where C keeps each field."""

import numpy as np
import pytest
from support import ADAPTIVE, DTYPES, assert_same_bits, each, gentle, mixed

import cbss
from cbss._core import Role, Status


def stage_of(kind, dtype="float64"):
    return gentle(kind, 3).fit(mixed(500, 3, dtype))._stream.stages[-1]


@each(ADAPTIVE)
def test_settings_come_first_in_the_order_of_the_class(kind):
    names, layout = kind().setting_names(), stage_of(kind).layout
    settings = [field for field in layout if field.role == Role.SETTING]
    assert settings == layout[: len(names)]
    assert [field.name.split(".")[-1] for field in settings] == names
    assert all(field.shape == (1, 1) and not field.is_complex for field in settings)


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_views_cover_all_that_c_writes_once(kind, dtype):
    stage = stage_of(kind, dtype)
    stage.state[:] = np.where(stage.state == 0, 0, 1)
    written = stage.state > 0
    for view in stage.fields.values():
        view += 2 + 2j if view.dtype.kind == "c" else 2
    assert (stage.state[written] == 3).all()
    assert stage.state.max() == 3
    assert "complex" in dtype or stage.state.min() >= 2


@pytest.mark.parametrize("dtype", DTYPES)
def test_views_have_the_type_shape_and_order_of_c(dtype):
    separator = cbss.NS().fit(mixed(500, 3, dtype))
    fields = separator._stream.stages[-1].fields
    B, move, age = fields["B"], fields["guard.usual_move"], fields["guard.age"]
    assert (B.shape, move.shape, age.shape) == ((3, 3), (3,), ())
    assert (B.dtype, move.dtype) == (dtype, B.real.dtype)
    assert_same_bits(B, separator.components_)


@each(ADAPTIVE)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_the_role_decides_what_counts_as_divergence(kind, dtype):
    stage, empty = stage_of(kind, dtype), np.empty((0, 3), dtype)
    for field in stage.layout:
        size = (1 + field.is_complex) * field.shape[0] * field.shape[1]
        watched = field.role in (Role.COEFFICIENT, Role.LEARNT)
        for at in field.offset, field.offset + size - 1:
            before, stage.state[at] = stage.state[at], np.nan
            assert stage.block(empty, empty, 0) == (Status.DIVERGED if watched else Status.OK)
            stage.state[at] = before
