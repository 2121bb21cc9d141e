"""A rule and its state as one C file that needs nothing else."""

import re

import numpy as np
from numpy.typing import NDArray

from .c_code import Printer, comment, function, stores
from .program import Program

HEAD = """\
{title}
/* Use it so:
 *
 *     {name}_state s = {name}_exported;
 *     {name}_step(&s, x, y);
 *
 * It takes {channels} channels and gives {outputs} outputs.{pairs}
 * Without -ffast-math it gives the same bits as in Python.
 */
#include <math.h>
#include <stdint.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#endif
"""
PAIRS = "\n * A complex value is a pair, with the real part first."


class PlainPrinter(Printer):
    def __init__(self, dtype: np.dtype, name: str) -> None:
        super().__init__(dtype)
        self.suffix, self.real = ("f", "float") if dtype.itemsize == 4 else ("", "double")
        self.mask, self.word, self.prefix = "int", f"uint{8 * dtype.itemsize}_t", f"{name}_"

    def constant(self, value: float) -> str:
        return f"({self.literal(value)})" if value < 0 else self.literal(value)

    def call(self, name: str, given: list[str]) -> str:
        forms = {
            "root": f"sqrt{self.suffix}({{0}})",
            "absolute": f"fabs{self.suffix}({{0}})",
            "not": "(!({0}))",
            "pick": "({0} ? {1} : {2})",
        }
        if name in ("larger", "smaller"):
            return f"{self.prefix}{name}({', '.join(given)})"
        return forms[name].format(*given) if name in forms else super().call(name, given)

    def extremes(self, text: str) -> list[str]:
        """The definitions of those two, if the text calls them."""
        real = self.real
        return [
            f"static inline {real} {self.prefix}{name}({real} a, {real} b) "
            f"{{ return a {sign} b ? a : b; }}\n"
            for name, sign in (("larger", ">"), ("smaller", "<"))
            if f"{self.prefix}{name}(" in text
        ]


def members(names: list[str]) -> list[str]:
    """The last underscore keeps them apart from C's keywords and macros."""
    found: list[str] = []
    for name in names:
        plain = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_")[:40]
        member = f"{plain if plain[:1].isalpha() else f'v{plain}'}_"
        while member in found:
            member = f"{member[:-1]}{len(found)}_"
        found.append(member)
    return found


def c_source(program: Program, state: NDArray, name: str, title: str) -> str:
    """`state` holds the settings, and then the reals of the slots."""
    printer, count = PlainPrinter(program.real_dtype, name), len(program.settings)
    real, slots = printer.real, [slot for slot in program.slots if slot.reals]
    shapes = [()] * count + [(*s.shape, *[2] * (s.kind in ("count", "complex"))) for s in slots]
    fields = members([*program.settings, *(slot.name for slot in slots)])
    places = [
        member + "".join(f"[{k}]" for k in index)
        for member, shape in zip(fields, shapes)
        for index in np.ndindex(shape)
    ]

    def leaf(kind: str, k: int) -> str:
        return f"x[{k}]" if kind == "input" else f"s->{places[k + count * (kind == 'state')]}"

    def to_state(roots: tuple[int, ...]) -> list[tuple[str, int]]:
        return [(f"{leaf('state', place)} = {{}};", k) for place, k in enumerate(roots)]

    def verb(about: str, head: str, results: list[tuple[str, int]]) -> str:
        lines = printer.body(program.nodes, results, leaf, program.lines)
        text = "".join(lines)
        unused = ["(void)s;"] * ("s->" not in text)
        unused += ["(void)x;"] * (" x[" in head and "x[" not in text)
        return f"{comment(about)}\n{function(f'void {name}_{head}', lines + unused)}"

    inputs, outputs = program.parts * program.channels, len(program.output)
    entries = program.channels * outputs
    declared = [
        f"    {real} {member}{''.join(f'[{k}]' for k in shape)};"
        for member, shape in zip(fields, shapes)
    ]
    values = [
        f".{place} = {printer.literal(value)}," for place, value in zip(places, state.tolist())
    ]
    code = [
        *printer.functions(program.nodes),
        verb(
            "Forgets all that was learnt. The settings stay.",
            f"reset({name}_state *s)",
            to_state(program.start),
        ),
        verb(
            "Writes the output for one sample, and learns from it.",
            f"step({name}_state *s, const {real} x[{inputs}], {real} y[{outputs}])",
            stores("y", program.output) + to_state(program.update),
        ),
        verb(
            "Writes B, column after column, and the mean, such that y = B (x - mean).",
            f"demixing(const {name}_state *s, {real} B[{entries}], {real} mean[{inputs}])",
            stores("B", program.demixing[:entries]) + stores("mean", program.demixing[entries:]),
        ),
    ]
    return "\n".join(
        [
            HEAD.format(
                title=comment(f"{title}, exported by cbss."),
                name=name,
                channels=program.channels,
                outputs=program.outputs,
                pairs=PAIRS * (program.parts == 2),
            ),
            "\n".join(
                ["typedef struct {", *(declared or ["    char none;"]), f"}} {name}_state;\n"]
            ),
            f"const {name}_state {name}_exported = {{",
            *(f"    {line}" for line in values or ["0"]),
            "};\n",
            *printer.extremes("".join(code)),
            *code,
        ]
    )
