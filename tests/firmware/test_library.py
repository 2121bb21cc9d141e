"""The C library on this machine, without Python."""

import numpy as np
import pytest
from support import ADAPTIVE, assert_same_bits, gentle, mixed
from toolchains import CLANG, CSRC, HERE, ROOT, SANITIZED, c_settings, run

import cbss

SOURCES = [
    CSRC / f"{name}.c"
    for name in ("cbss", "cbss_f32", "cbss_c64", "cbss_frames", "cbss_frames_f32")
]


def write_calls(folder):
    methods = {kind.method: gentle(kind, 11).encoded_settings() for kind in ADAPTIVE}
    (folder / "methods.h").write_text(
        "".join(
            f"{{ const float settings[] = {{{c_settings(settings)}}};\n"
            f'test_method("{name}", &cbss_{name}_{kind}, settings, n, CBSS_MEMORY({name}, n)); }}\n'
            for name, settings in (methods | {"subspace": [2, np.inf]}).items()
            for kind in ("f32", "c64")
        )
    )


def test_under_the_sanitizers(tmp_path):
    write_calls(tmp_path)
    SANITIZED.link(tmp_path, HERE / "library.c", *SOURCES)
    assert SANITIZED.run(tmp_path) == b""


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return CLANG.compile(tmp_path_factory.mktemp("clang"), *SOURCES)


def test_from_cpp(objects, tmp_path):
    write_calls(tmp_path)
    run(
        [
            "clang++",
            "-Wall",
            "-Werror",
            f"-I{CSRC}",
            "-I.",
            *objects,
            "-x",
            "c++",
            HERE / "library.c",
        ],
        tmp_path,
    )
    assert run(["./a.out"], tmp_path) == b""


def test_it_needs_no_heap_or_stdio_and_has_no_mutable_globals(objects, tmp_path):
    symbols = [
        line.split()[-2:] for line in run(["nm", "-A", *objects], tmp_path).decode().splitlines()
    ]
    needed = {name for kind, name in symbols if kind == "U"}
    assert needed <= {"memcpy", "memmove", "memset", "sqrtf"}
    assert not [name for kind, name in symbols if kind in "bBC"]


def test_the_example_program(objects, tmp_path):
    CLANG.link(tmp_path, ROOT / "examples" / "separate_stream.c", *objects)
    x = mixed(5001, 2, "float32")
    y = np.frombuffer(CLANG.run(tmp_path, input=x.tobytes()), "float32").reshape(-1, 2)
    assert_same_bits(y, cbss.OnlineICA().process(x))
