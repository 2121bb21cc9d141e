"""Reads the states of format version 1, which were flat arrays, into today's fields.

The published forms are as they were. A safe form keeps its demixing matrix, its mean and its age,
and what the guard did not know then is set as for a stream that has been steady.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .stages import Stage

Fields = dict[str, NDArray]

# Each method's fields in their order. The shape is 1, a vector (n), a matrix (nn), or one of
# OnlineICA's own; fields that were complex with complex samples end in j.
GUARD = "age:1 ready:1 pooled:1 gain:n moves:n mean:nj last:nj"
LAYOUTS = {
    "ns_published": "H:nnj R:nnj rho:nnj gamma:n lambda:n",
    "pws_published": "Qt:nnj Tt:nnj gamma:n lambda:n phase:1",
    "easi_published": "Bt:nnj",
    "ns": f"B:nnj rho:nnj pending:nnj moments:nnj phase:1 {GUARD}",
    "pws": f"Qt:nnj Wt:nnj phase:1 {GUARD}",
    "easi": f"Bt:nnj {GUARD}",
    "subspace": f"Q:nnj R:nnj phase:1 open:1 {GUARD}",
    "online_ica": (
        "B:nnj correlations:nnj old_yy:nnj old_fy:nnj y_sum:nj f_sum:nj old_sums:moments count:1 "
        "old_weight:1 old_moments:moments cubic:n young:1 phase:1 next_slot:1 filled:1 replayed:1 "
        f"{GUARD} kept_weights:slots kept:samplesj"
    ),
}

FIRST_MOVES = 4

# Where OnlineICA kept each of today's moments.
MOMENT_ORDER = [0, 3, 4, 5, 1, 2, 7, 8]


def _unpacked(stage: Stage, flat: NDArray) -> Fields:
    n, parts = stage.channels, 2 if stage.dtype.kind == "c" else 1
    shapes = {
        "1": (),
        "n": (n,),
        "nn": (n, n),
        "moments": (n, 5 + 2 * parts),
        "slots": (64 * n,),
        "samples": (n, 64 * n),
    }
    layout = [entry.split(":") for entry in LAYOUTS[stage.method].split()]
    sizes = [math.prod(shapes[kind.removesuffix("j")]) for _, kind in layout]
    # A complex state was twice as long as a real one, settings included, and ended in padding.
    real_size = sum(sizes) - 4 * n * (parts - 1) * (stage.method == "online_ica")
    length = parts * (len(stage.settings) + real_size) - len(stage.settings)
    if flat.shape != (length,) or flat.dtype.name != stage.state.dtype.name:
        raise ValueError("its state does not fit its separator")
    fields, rest = {}, flat.astype(stage.state.dtype)
    for (name, kind), size in zip(layout, sizes):
        dtype = stage.dtype if kind.endswith("j") else rest.dtype
        values, rest = np.split(rest, [size * dtype.itemsize // rest.itemsize])
        fields[name] = values.view(dtype).reshape(shapes[kind.removesuffix("j")], order="F")
    return fields


def _set_guard(new: Fields, old: Fields, spread: NDArray) -> None:
    new["guard.measured"][...] = np.sum(old["moves"] == FIRST_MOVES)
    new["guard.moves"][:], new["guard.last"][:] = old["moves"], old["last"]
    new["guard.usual_move"][:] = spread
    for name in "guard.age", "centring.seen", "centring.span":
        new[name][...] = old["age"]
    for name in "mean", "lasting", "recent", "earlier":
        new[f"centring.{name}"][:] = old["mean"]
    new["centring.variance"][...] = 1


def _set_online_ica(new: Fields, old: Fields) -> None:
    moments = old["old_moments"][:, MOMENT_ORDER[: new["moments"].shape[1]]]
    new["moments"][:], new["slopes"][:] = moments, np.outer(moments[:, 3], moments[:, 0])
    for name in "next_slot", "filled":
        new[f"reservoir.{name}"][...] = old[name]
    sizes = new["reservoir.sizes"]  # their levels were not kept, so all count in full
    sizes[:] = (old["kept_weights"] > 0) * np.finfo(sizes.dtype).max
    new["reservoir.samples"][:] = old["kept"]
    new["reservoir.innovations"][:] = old["kept"] - old["mean"][:, None]


def _set_safe(stage: Stage, old: Fields) -> None:
    """The guard's gains move into the matrix."""
    new, gain = stage.fields, old["gain"]
    if "B" in new:
        new["B"] *= gain
    else:
        new["Bt" if "Bt" in new else "Wt"] *= gain[:, None]
    spread = 1 / np.where(gain > 0, gain, np.inf)
    if old["ready"]:
        mixing = np.linalg.pinv((stage.model()[0] / gain).astype(complex))
        spread = np.linalg.norm(mixing, axis=1) / gain  # as the sources have unit power
    _set_guard(new, old, spread)
    if stage.method == "online_ica":
        _set_online_ica(new, old)
    else:
        gaussian = 2 if stage.dtype.kind == "c" else 3
        new["tails.fourth"][:], new["tails.pooled"][...] = old["pooled"], max(old["pooled"], 1)
        found = 1 if old["pooled"] > gaussian else -1
        new["tails.signs"][:] = new["schedule.kurtosis_sign"] or found


def _set_subspace(stage: Stage, old: Fields, inner: Fields) -> None:
    """A safe form behind it, `inner`, now gets its input centred and near unit power. A published
    form needs it as it was."""
    new, gain = stage.fields, float(old["gain"].max()) or 1.0
    spread = np.sqrt(abs(old["R"].diagonal()).astype(float)) / gain
    unit = 1.0
    if "gain" in inner and spread.any():
        unit, mean = 2.0 ** -round(math.log2(spread.max())), inner["mean"].copy()
        old["mean"] += old["open"] * old["Q"][:, : len(mean)] @ mean
        inner["gain"] /= unit
        for name in inner.keys() & {"mean", "last", "kept"}:
            inner[name] = unit * (inner[name].T - mean).T
    new["gains"][:] = unit * np.eye(stage.channels)
    new["R"] *= (unit / gain) ** 2
    new["basis"][:] = new["filters"][:] = old["Q"]
    _set_guard(new, old, spread)


def restore(stages: list[Stage], arrays: Fields) -> None:
    """Fills fresh stages from the arrays of a file or pickle."""
    states = [_unpacked(stage, arrays[stage.method]) for stage in stages]
    if not all(np.isfinite(values).all() for old in states for values in old.values()):
        raise ValueError("its state does not fit its separator")
    for stage, old in zip(stages, states):
        for name in old.keys() & stage.fields.keys():
            stage.fields[name][...] = old[name]
        if stage.method == "subspace":
            _set_subspace(stage, old, states[-1])
        elif "gain" in old:
            _set_safe(stage, old)
