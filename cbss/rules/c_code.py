"""A graph as straight-line C."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from .operations import FUNCTIONS, LEAVES, Node, gives, needed, operands
from .series import spelt_out

LONGEST_INLINED = 60  # characters; a longer expression gets a name
SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "less": "<"}
SIGNS |= {"less_equal": "<=", "equal": "==", "and": "&", "or": "|"}
CALLS = {"not": "negated"}  # the others have their own names in number.h

SHIFTS = """\
static inline real {prefix}shifted_up(real a) {{
    union {{ real value; {word} bits; }} u = {{a}};
    u.bits <<= {digits};
    return u.value;
}}

static inline real {prefix}shifted_down(real a) {{
    union {{ real value; {word} bits; }} u = {{a}};
    u.bits = u.bits >> {digits} | {whole:#x}u;
    return u.value;
}}
"""


def comment(text: str) -> str:
    """Any text, without what could end a comment or splice lines."""
    plain = re.sub(r"[^ -~]|[\\?]", "_", text)[:88]
    return f"/* {plain.replace('*/', '* /').replace('/*', '/ *')} */"


class Printer:
    """Over the abstract number of csrc/core/number.h."""

    real, mask, word, prefix = "real", "mask", "word", "rule_"

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype

    def literal(self, value: float) -> str:
        with np.errstate(over="ignore"):
            rounded = self.dtype.type(value)
        if not math.isfinite(rounded):
            return "NAN" if math.isnan(rounded) else "-INFINITY" if value < 0 else "INFINITY"
        return str(rounded) + "f" * (self.dtype.itemsize == 4)

    def constant(self, value: float) -> str:
        return f"splat({self.literal(value)})"

    def call(self, name: str, given: list[str]) -> str:
        is_own = name in FUNCTIONS or name.startswith("shifted")
        return f"{self.prefix * is_own}{CALLS.get(name, name)}({', '.join(given)})"

    def _expression(self, node: Node, texts: dict[int, str], nodes: Sequence[Node]) -> str:
        name, given = node[0], [texts[k] for k in node[1:]]
        if name not in SIGNS and name != "negative":
            return self.call(name, given)
        for place, k in enumerate(node[1:]):
            inner = nodes[k][0]
            is_product = inner in ("multiply", "divide") and name in ("add", "subtract")
            goes_on = place == 0 and name in ("add", "subtract") and inner in ("add", "subtract")
            if " " in given[place] and inner in SIGNS and not (is_product or goes_on):
                given[place] = f"({given[place]})"
        return f"-{given[0]}" if name == "negative" else f" {SIGNS[name]} ".join(given)

    def body(
        self,
        nodes: Sequence[Node],
        results: Sequence[tuple[str, int]],
        leaf: Callable[[str, int], str],
        remarks: Sequence[str] = (),
        in_arrays: bool = False,
    ) -> list[str]:
        """Statements that compute the results, and only then store them. Each result is a
        statement with {} for the value, and the number of a node. Temporaries are variables, or
        else `in_arrays` called reals and masks."""
        roots = {k for _, k in results}
        order = needed(nodes, roots)
        uses = Counter(operand for k in order for operand in operands(nodes[k]))
        texts: dict[int, str] = {}
        names: Counter[str] = Counter()
        lines, remark = [], ""
        for k in order:
            name = nodes[k][0]
            if name == "constant":
                texts[k] = self.constant(nodes[k][1])
                continue
            is_leaf = name in LEAVES
            texts[k] = leaf(*nodes[k]) if is_leaf else self._expression(nodes[k], texts, nodes)
            if k not in roots and (is_leaf or (uses[k] == 1 and len(texts[k]) < LONGEST_INLINED)):
                continue
            if remarks and remarks[k] not in ("", remark) and not is_leaf:
                lines.append(comment(remark := remarks[k]))
            kind = self.mask if gives(nodes[k]) == "m" else self.real
            temporary = f"{kind}s[{names[kind]}]" if in_arrays else f"t{names.total()}"
            lines.append(f"{f'const {kind} ' * (not in_arrays)}{temporary} = {texts[k]};")
            texts[k] = temporary
            names[kind] += 1
        return lines + [statement.format(texts[k]) for statement, k in results]

    def functions(self, nodes: Sequence[Node]) -> list[str]:
        """The definitions of those that the nodes call."""
        called = [name for name in FUNCTIONS if any(node[0] == name for node in nodes)]
        definitions = []
        if {"exp", "log"} & set(called):
            digits = np.finfo(self.dtype).nmant
            whole = int(self.dtype.type(2**digits).view(f"u{self.dtype.itemsize}"))
            shifts = SHIFTS.format(prefix=self.prefix, word=self.word, digits=digits, whole=whole)
            definitions += shifts.replace("real", self.real).split("\n\n")[: 1 + ("log" in called)]
        for name in called:
            inner, result = spelt_out(name, self.dtype)
            lines = self.body(inner, [("return {};", result)], lambda *_: "a")
            head = f"static inline {self.real} {self.prefix}{name}({self.real} a)"
            definitions.append(function(head, lines))
        return definitions


def function(head: str, lines: list[str]) -> str:
    return "\n".join([f"{head} {{", *(f"    {line}" for line in lines), "}\n"])


def stores(target: str, roots: Sequence[int], first: int = 0) -> list[tuple[str, int]]:
    return [(f"{target}[{first + place}] = {{}};", k) for place, k in enumerate(roots)]
