"""A rule in integers for the drivers, which hand over reals.

Its state is the words, and then counts of saturations: in a stream one for each row of the table,
and in a sweep one for all. Each lies in the bits of a real.
"""

from ..c_code import Printer, function, stores
from .c_code import LanePrinter, WordPrinter
from .program import FixedProgram

SATURATIONS = """static real rule_saturations(real *state) {{
    const real count = from_whole(load_whole(state + {at}), 1);
    store_whole(state + {at}, every_lane(0));
    return count;
}}
"""


def fields(program: FixedProgram) -> str:
    """As input, which is not checked for being finite."""
    return f"FIELD(words, real, {len(program.start) + len(program.table)}, 1, INPUT)"


def definitions(program: FixedProgram, for_sweep: bool) -> list[str]:
    counts, floating = len(program.start), program.floating
    given, written = program.input_format, program.output_format

    def leaf(name: str, k: int) -> str:
        if name == "state":
            return f"load_whole(state + {k})"
        return f"to_whole(((const real *)x)[{k}], {2.0**given.fraction!r}, {given.bits}, &beyond)"

    def count(row: int, raw: str, held: str) -> str:
        if for_sweep:
            return f"saturated |= {raw} ^ {held};"
        return f"if (RARELY({raw} != {held})) count_one(state + {counts + row});"

    printer = (LanePrinter if for_sweep else WordPrinter)(program, "rule_", count)
    unit = 2.0**-written.fraction
    results = [
        (f"((real *)y)[{at}] = from_whole({{}}, {unit!r});", k)
        for at, k in enumerate(program.output)
    ]
    results += [(f"store_whole(state + {at}, {{}});", k) for at, k in enumerate(program.update)]
    step = ["whole beyond = {0}, saturated = {0};", *printer.body(leaf, results)]
    step.append(
        f"count_where(state + {counts}, beyond | saturated);"
    )  # in a stream, the input's row
    start = [
        f"store_whole(state + {at}, {printer.constant(word)});"
        for at, word in enumerate(program.start)
    ]

    reals, entries = Printer(program.real_dtype), floating.channels * len(floating.output)
    units = program.state_units.tolist()
    demixing = reals.body(
        floating.nodes,
        stores("((real *)B)", floating.demixing[:entries])
        + stores("((real *)mean)", floating.demixing[entries:]),
        lambda _, k: f"from_whole(load_whole(state + {k}), {units[k]!r})",
    )
    return [
        '#include "sweep/whole.h"',
        *reals.functions(floating.nodes),
        *printer.definitions.values(),
        function("static inline void rule_start(size_t n, real *state)", start),
        function(
            "static inline void rule_step(size_t n, real *state, real *work, const num *x, num *y)",
            step,
        ),
        function(
            "static inline void "
            "rule_demixing(size_t n, real *state, real *work, num *B, num *mean)",
            demixing,
        ),
        SATURATIONS.format(at=counts) * for_sweep,
    ]
