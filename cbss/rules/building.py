"""Compiles a program for the stream or sweep driver, and keeps the build by its content."""

import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

from .._support import flags
from .._support.kernels import instruction_set
from .._support.storage import replacing
from ..errors import RuleError
from .c_code import Printer, function, stores
from .fixed import hosting
from .fixed.program import FixedProgram
from .operations import needed
from .program import Program

FLAGS = [*flags.EXACT, "-shared", "-fPIC", "-w", "-fno-tree-vectorize"]
LONGEST, PIECE = 2500, 100  # nodes in a function, and statements in a piece of a longer one
TEMPORARIES = "real *restrict reals, mask *restrict masks"

# As in csrc/recursions/all.h: the parameters, their names, and the same as arrays of reals.
SIGNATURES = {
    "start": ("real *restrict state", "state", ""),
    "step": (
        "real *restrict state, real *work, const num *x, num *y",
        "state, work, x, y",
        "const real *in = (const real *)x; real *out = (real *)y;",
    ),
    "demixing": (
        "real *restrict state, real *work, num *B, num *mean",
        "state, work, B, mean",
        "real *matrix = (real *)B, *means = (real *)mean;",
    ),
}

DRIVERS = {
    "stream": ('#include "core/method.h"\ntypedef scalar_word word;', "DEFINE_METHOD(rule)"),
    "sweep": (
        '#define CBSS_LANES\n#include "sweep/kernel.h"',
        "DEFINE_KERNELS(rule)\n"
        "const lane_method cbss_rule = LANE_METHOD(rule, CBSS_CHANNELS, {saturations});",
    ),
}

_lock = threading.Lock()
_loaded: dict[tuple[str, str, str], ctypes.CDLL] = {}


def _fields(program: Program) -> str:
    """By number, so that no name of the user's gets into the C."""
    rows = [(1, "SETTING")] * len(program.settings)
    for slot, is_coefficient in zip(program.slots, program.coefficients):
        rows.append((slot.reals, "COEFFICIENT" if is_coefficient else "LEARNT"))
    rows = rows or [(1, "LEARNT")]
    return " ".join(f"FIELD(f{k}, real, {n}, 1, {role})" for k, (n, role) in enumerate(rows))


def _method(program: Program, name: str, results: list[tuple[str, int]]) -> str:
    """Compilers take more than linear time over a long function, so that is cut into pieces."""
    first, (parameters, arguments, pointers) = len(program.settings), SIGNATURES[name]

    def leaf(kind: str, k: int) -> str:
        return f"in[{k}]" if kind == "input" else f"state[{k + first * (kind == 'state')}]"

    is_long = len(needed(program.nodes, [k for _, k in results])) > LONGEST
    lines = Printer(program.real_dtype).body(program.nodes, results, leaf, in_arrays=is_long)
    head = f"static inline void rule_{name}(size_t n, {parameters})"
    if not is_long:
        return function(head, [pointers, *lines])
    pieces, calls = [], []
    for start in range(0, len(lines), PIECE):
        own = f"static __attribute__((noinline)) void {name}_{start}({parameters}, {TEMPORARIES})"
        pieces.append(function(own, [pointers, *lines[start : start + PIECE]]))
        calls.append(f"{name}_{start}({arguments}, reals, masks);")
    arrays = [
        f"static _Thread_local {kind} {kind}s[{1 + sum(line.startswith(kind) for line in lines)}];"
        for kind in ("real", "mask")
    ]
    return "\n".join([*pieces, function(head, arrays + calls)])


def _definitions(program: Program) -> list[str]:
    first, entries = len(program.settings), program.channels * len(program.output)
    matrix, means = program.demixing[:entries], program.demixing[entries:]
    step = stores("out", program.output) + stores("state", program.update, first)
    return [
        *Printer(program.real_dtype).functions(program.nodes),
        _method(program, "start", stores("state", program.start, first)),
        _method(program, "step", step),
        _method(program, "demixing", stores("matrix", matrix) + stores("means", means)),
    ]


def source(program: Program | FixedProgram, driver: str) -> str:
    if isinstance(program, FixedProgram):
        fields, definitions = (
            hosting.fields(program),
            hosting.definitions(program, driver == "sweep"),
        )
    else:
        fields, definitions = _fields(program), _definitions(program)
    saturations = "rule_saturations" if isinstance(program, FixedProgram) else "NULL"
    return "\n".join(
        [
            "#define CBSS_TYPE",
            f"#define CBSS_BITS {8 * program.real_dtype.itemsize}",
            f"#define CBSS_COMPLEX {program.parts - 1}",
            f"#define CBSS_CHANNELS {program.channels}",
            f"#define CBSS_OUTPUTS {program.outputs}",
            "#define CBSS_METHODS(X) X(rule)",
            f"#define CBSS_FIELDS_rule(FIELD, GROUP, n, parts) {fields}",
            DRIVERS[driver][0],
            *definitions,
            DRIVERS[driver][1].format(saturations=saturations),
            "",
        ]
    )


@cache
def _headers() -> tuple[Path, bytes]:
    """Their folder, which a wheel has in the package and a clone beside it, and their text."""
    package = Path(__file__).parents[1]
    folder = package / "include" if (package / "include").is_dir() else package.parent / "csrc"
    return folder, b"".join(path.read_bytes() for path in sorted(folder.rglob("*.h")))


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cbss")
    return Path(os.environ.get("CBSS_CACHE") or usual)


def _compile(command: list[str], text: str, target: Path) -> None:
    if not shutil.which(command[0]):
        raise RuleError(
            f"a rule is built by a C compiler, and there is no {command[0]!r}. Install gcc or "
            "clang, or name one in the environment variable CC. cbss.reference needs none"
        )
    try:
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        # Others see the build whole or not at all. Two that race write the same.
        with replacing(target) as temporary:
            where = [f"-I{_headers()[0]}", "-x", "c", "-", "-o", str(temporary), "-lm"]
            done = subprocess.run([*command, *where], input=text, capture_output=True, text=True)
            if done.returncode:
                raise RuleError(
                    f"{command[0]} could not build the rule; name gcc or clang in the environment "
                    f"variable CC. It said:\n{done.stderr[-2000:]}"
                )
    except OSError as error:
        raise RuleError(
            f"cannot keep builds in {target.parent}: {error.strerror}. Name another folder in the "
            "environment variable CBSS_CACHE"
        ) from None


def _library(program: Program | FixedProgram, driver: str, instructions: str) -> ctypes.CDLL:
    size = len(program.steps if isinstance(program, FixedProgram) else program.nodes)
    level = "-O2" if size <= LONGEST else "-O1"
    compiler = shlex.split(os.environ.get("CC") or "cc")
    command = [*compiler, level, *FLAGS, *flags.INSTRUCTION_SETS[instructions]]
    text, machine = source(program, driver), [platform.system(), platform.machine()]
    content = "\n".join([*machine, *command, text]).encode() + _headers()[1]
    path = cache_folder().absolute() / f"{hashlib.sha256(content).hexdigest()}.so"
    if not path.exists() or path.stat().st_size == 0:
        _compile(command, text, path)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise RuleError(f"cannot load a build: {error}. Delete it, or set CBSS_CACHE") from None


def descriptor(program: Program | FixedProgram, driver: str) -> int:
    """The address of its cbss_method or lane_method, which stays good until the process ends."""
    key = program.digest, driver, instruction_set()
    with _lock:
        if key not in _loaded:
            _loaded[key] = _library(program, driver, key[2])
    return ctypes.addressof(ctypes.c_char.in_dll(_loaded[key], "cbss_rule"))


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)  # another thread may have held it
