"""A separator's settings and state as C source."""

import math
import re
import textwrap

from .stages import Stage

TYPES = {"float32": "f32", "float64": "f64", "complex64": "c64", "complex128": "c128"}


def _literal(value: float, suffix: str) -> str:
    """Hexadecimal, so that no bit depends on the compiler's rounding."""
    return "INFINITY" if value == math.inf else re.sub(r"\.?0*p", "p", value.hex()) + suffix


def _stage_source(stage: Stage, name: str) -> str:
    scalar, suffix = ("float", "f") if stage.state.itemsize == 4 else ("double", "")
    values = ", ".join(_literal(value, suffix) for value in stage.state.tolist())
    lines = textwrap.wrap(values, 96, break_on_hyphens=False)
    body = textwrap.indent("\n".join(lines), "    ")
    size = f"{'2 * ' * (stage.dtype.kind == 'c')}CBSS_MEMORY({stage.method}, {stage.channels})"
    state_size = size.replace("CBSS_MEMORY", "CBSS_STATE")
    method = f"cbss_{stage.method}_{TYPES[stage.dtype.name]}"
    return f"""
static const {scalar} {name}_state[] = {{
{body}
}};
static_assert({len(stage.state)} == {state_size}, "exported from another version of cbss");

cbss_status {name}_start(cbss_separator *separator) {{
    static {scalar} memory[{size}];
    memcpy(memory, {name}_state, sizeof {name}_state);
    return cbss_attach(separator, &{method}, {stage.channels}, memory, sizeof memory);
}}
"""


def require_identifier(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"name must be a C identifier, not {name!r}")


def c_source(stages: list[Stage], name: str) -> str:
    require_identifier(name)
    head = "/* A warm start, exported by cbss. */\n"
    head += "".join(f"#include <{header}.h>\n" for header in ("assert", "math", "string"))
    names = [f"{name}_subspace", name][2 - len(stages) :]
    return head + '\n#include "cbss.h"\n' + "".join(map(_stage_source, stages, names))
