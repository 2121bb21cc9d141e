"""Operations on integers as C: for one stream, or with a trial in each lane."""

from collections import Counter
from collections.abc import Callable

from ..c_code import SIGNS, comment
from .integers import TESTS, Step
from .program import FixedProgram

# One text for both widths. Newton's iteration comes down on the root from a bound above it.
ROUTINES = {
    "saturate": """static inline int{w}_t {p}saturate{w}(int{w}_t a, int{w}_t most) {{
    if ((uint{w}_t)a + most + 1 <= 2 * (uint{w}_t)most + 1) return a; /* both ends */
    return (a >> ({w} - 1)) ^ most;
}}
""",
    "divide": """static inline int{w}_t {p}divide{w}(int{w}_t a, int{w}_t b) {{
    return a / (b ? b : 1);
}}
""",
    "root": """static inline int32_t {p}root{w}(int{w}_t a, int{w}_t above) {{
    if (a <= 0) return 0;
    for (int{w}_t next; (next = (above + a / above) >> 1) < above;) above = next;
    return (int32_t)above;
}}
""",
}


class WordPrinter:
    """Plain C99. It shifts no negative number left, and takes >> to keep the sign."""

    def __init__(
        self, program: FixedProgram, prefix: str, count: Callable[..., str] | None = None
    ) -> None:
        """`count(row, raw, held)` gives a statement that notes whether a value has saturated."""
        self.program, self.steps, self.prefix, self.count = program, program.steps, prefix, count
        self.definitions: dict[str, str] = {}

    def _width(self, *numbers: int) -> int:
        fit = all(self.steps[k].low >= -(2**31) and self.steps[k].high < 2**31 for k in numbers)
        return 32 if fit else 64

    def _lie_apart(self, a: int, b: int) -> bool:
        return self.steps[a].high < self.steps[b].low or self.steps[b].high < self.steps[a].low

    def type_of(self, k: int) -> str:
        return f"int{self._width(k)}_t"

    def constant(self, value: int) -> str:
        text = str(abs(value)) if abs(value) < 2**31 else f"INT64_C({abs(value)})"
        return text if value >= 0 else f"(-{text})"

    def call(self, name: str, width: int, *given: str) -> str:
        self.definitions[f"{name}{width}"] = ROUTINES[name].format(p=self.prefix, w=width)
        return f"{self.prefix}{name}{width}({', '.join(given)})"

    def table(self, k: int, element: str) -> str:
        name, entries = f"{self.prefix}table{k}", self.steps[k].detail
        rows = (
            ", ".join(map(self.constant_in_table, entries[at : at + 10]))
            for at in range(0, len(entries), 10)
        )
        body = ",\n    ".join(rows)
        self.definitions[name] = f"static const {element} {name}[] = {{\n    {body}\n}};\n"
        return name

    def constant_in_table(self, value: int) -> str:
        return WordPrinter.constant(self, value)

    def expression(self, k: int, step: Step, given: list[str]) -> str:
        name, a, b = step.name, given[0], given[-1]
        width = self._width(k, *step.operands)
        if name == "saturate":
            return self.call(name, self._width(*step.operands), a, self.constant(step.high))
        if name == "root":
            return self.call(name, width, a, self.constant(step.high + 1))
        if name == "divide":
            return self.call(name, width, a, b)
        if name == "lookup":
            return f"{self.table(k, self.type_of(k))}[{a}]"
        if name in ("less", "less_equal", "equal") and self._lie_apart(*step.operands):
            # Compilers warn of a comparison that the types alone decide.
            is_below = self.steps[step.operands[0]].low < self.steps[step.operands[1]].low
            return f"((void){a}, (void){b}, {int(is_below and name != 'equal')})"
        if name == "shift":
            width = 64 if step.detail > 31 else width
        wide = f"(int64_t){a}" if width > self._width(step.operands[0]) else a
        forms = {
            "shift": f"{wide} >> {step.detail}",
            "negative": f"-{wide}",
            "absolute": f"{a} < 0 ? -{wide} : {a}",
            "larger": f"{a} > {b} ? {a} : {b}",
            "smaller": f"{a} < {b} ? {a} : {b}",
            "not": f"!{a}",
            "pick": f"{a} ? {given[len(given) // 2]} : {b}",
        }
        text = forms.get(name) or f"{a if name in TESTS else wide} {SIGNS[name]} {b}"
        return f"(int32_t)({text})" if width > self._width(k) and name not in TESTS else f"({text})"

    def body(self, leaf: Callable[[str, int], str], results: list[tuple[str, int]]) -> list[str]:
        """Each result is a statement with {} for the value, and the number of a step."""
        order, program = self.program.live, self.program
        repeated = ("absolute", "larger", "smaller", *["saturate"] * bool(self.count))
        uses = Counter(k for _, k in results for _ in range(2))
        for k in order:
            uses.update(self.steps[k].operands * (1 + (self.steps[k].name in repeated)))
        texts: dict[int, str] = {}
        lines = []
        for k in order:
            step = self.steps[k]
            if step.name == "constant":
                texts[k] = self.constant(step.detail)
                continue
            given = [texts[a] for a in step.operands]
            texts[k] = self.expression(k, step, given) if given else leaf(step.name, step.detail)
            if uses[k] > 1 or k in program.names or step.name == "saturate":
                row = program.table[program.names[k]] if k in program.names and given else None
                remark = f" {comment(f'{row.name}, Q{row.format.fraction}')}" if row else ""
                lines.append(f"const {self.type_of(k)} v{k} = {texts[k]};{remark}")
                texts[k] = f"v{k}"
            if step.name == "saturate" and self.count:
                lines.append(self.count(step.detail, given[0], texts[k]))
        return lines + [statement.format(texts[k]) for statement, k in results]


class LanePrinter(WordPrinter):
    """Over csrc/sweep/whole.h."""

    def type_of(self, k: int) -> str:
        return "whole"

    def constant(self, value: int) -> str:
        return f"every_lane({super().constant(value)})"

    def expression(self, k: int, step: Step, given: list[str]) -> str:
        name, a, b = step.name, given[0], given[-1]
        if name == "saturate":
            low, high = self.constant(step.low), self.constant(step.high)
            return f"whole_smaller(whole_larger({a}, {low}), {high})"
        if name == "lookup":
            return f"whole_lookup({self.table(k, 'int64_t')}, {a})"
        if name == "multiply":
            factors = [self.steps[operand] for operand in step.operands]
            for factor, other in zip(factors, (b, a)):
                if (
                    factor.name == "constant"
                    and factor.detail > 0
                    and factor.detail.bit_count() == 1
                ):
                    return f"whole_doubled({other}, {factor.detail.bit_length() - 1})"
            if self._width(*step.operands) == 32:
                return f"short_product({a}, {b})"
        if name == "shift":
            return f"({a} >> {step.detail})"
        if name in ("negative", "not"):
            return f"({'-' if name == 'negative' else '~'}{a})"
        if name in SIGNS and name != "divide":
            return f"({a} {SIGNS[name]} {b})"
        if (
            name in ("divide", "root")
            and max(max(-self.steps[o].low, self.steps[o].high) for o in step.operands) < 2**50
        ):
            name = f"short_{name}"
        return f"whole_{name}({', '.join(given)})"
