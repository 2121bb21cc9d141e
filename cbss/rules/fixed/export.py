"""A rule in integers as one C99 file with no floating type, and vectors to test it by."""

import numpy as np
from numpy.typing import NDArray

from ..c_code import comment, function
from ..export import members
from .c_code import WordPrinter
from .formats import Format
from .program import FixedProgram

HEAD = """\
{title}
/* Use it so:
 *
 *     {name}_state s = {name}_exported;
 *     {name}_step(&s, x, y);
 *
 * It takes {channels} channels and gives {outputs} outputs.
 * A complex value is a pair, real part first. Qk is an integer over 2^k.
 * x has {x.bits} bits in Q{x.fraction}, and y has {y.bits} bits in Q{y.fraction}.
 */
#include <stdint.h>

typedef char {name}_needs_a_shift_that_keeps_the_sign[-2 >> 1 == -1 ? 1 : -1];
"""


def _type(format: Format) -> str:
    return "int16_t" if format.bits <= 16 else "int32_t"


def c_source(program: FixedProgram, words: NDArray, name: str, title: str) -> str:
    floating, given, written = program.floating, program.input_format, program.output_format
    slots = [(slot, place) for slot, place in zip(floating.slots, floating.places) if place]
    declared, places = [], []
    for member, (slot, place) in zip(members([slot.name for slot, _ in slots]), slots):
        shape, format = (
            (*slot.shape, *[2] * (slot.kind == "complex")),
            program.table[program.state_rows[place[0]]].format,
        )
        lengths = "".join(f"[{k}]" for k in shape)
        declared.append(f"    {_type(format)} {member}{lengths}; /* Q{format.fraction} */")
        places += [member + "".join(f"[{k}]" for k in index) for index in np.ndindex(shape)]

    def leaf(kind: str, k: int) -> str:
        if kind == "state":
            return f"(int32_t)s->{places[k]}"
        return (
            f"(int32_t)x[{k}]"
            if given.bits in (16, 32)
            else printer.call("saturate", 32, f"x[{k}]", str(2 ** (given.bits - 1) - 1))
        )

    printer = WordPrinter(program, f"{name}_")
    results = [(f"y[{at}] = ({_type(written)}){{}};", k) for at, k in enumerate(program.output)]
    for target, row, k in zip(places, program.state_rows, program.update):
        results.append((f"s->{target} = ({_type(program.table[row].format)}){{}};", k))
    step = ["(void)s, (void)x;", *printer.body(leaf, results)]
    inputs = f"const {_type(given)} x[{program.parts * program.channels}]"
    outputs = f"{_type(written)} y[{len(program.output)}]"
    reset = [
        f"s->{place} = {printer.constant(word)};" for place, word in zip(places, program.start)
    ]
    values = [
        f"    .{place} = {printer.constant(word)}," for place, word in zip(places, words.tolist())
    ]
    sizes = {"channels": program.channels, "outputs": program.outputs, "x": given, "y": written}
    return "\n".join(
        [
            HEAD.format(
                title=comment(f"{title} in fixed point, exported by cbss."), name=name, **sizes
            ),
            "\n".join(
                ["typedef struct {", *(declared or ["    char none;"]), f"}} {name}_state;\n"]
            ),
            "\n".join([f"const {name}_state {name}_exported = {{", *(values or ["    0"]), "};\n"]),
            *printer.definitions.values(),
            comment("Forgets all that was learnt."),
            function(f"void {name}_reset({name}_state *s)", reset or ["(void)s;"]),
            comment("Writes the output for one sample, and learns from it."),
            function(
                f"void {name}_step({name}_state *s, {inputs}, {outputs})",
                step,
            ),
        ]
    )


def hex_lines(words: list[tuple[NDArray, Format]]) -> str:
    """A line for each sample, from arrays (samples, words), as Verilog's $readmemh takes them."""
    patterns = [f"%0{-(-format.bits // 4)}x" for array, format in words for _ in array.T]
    unsigned = np.hstack([array % 2**format.bits for array, format in words])
    return "".join(f"{' '.join(patterns) % tuple(row)}\n" for row in unsigned.tolist())
