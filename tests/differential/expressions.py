"""Expressions without side effects."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from .marks import part

Maker = Callable[[], str]
WILD_FLOATS = ["0.0f", "-0.0f", "1.0f", "-1.0f", "3.0f", "0.1f", "1e-40f", "3e38f", "2.0f", "1e-30f"]


@dataclass
class Expressions:
    """`exact` says that all compilers round alike, so that floats may decide integers."""

    rng: random.Random
    exact: bool
    #: It may do what C++ leaves undefined, where a GPU has one natural result.
    tolerant: bool
    #: The weight of tables among the values that all threads share.
    tables: float = 0.2
    #: The table may lie in a buffer that the kernel writes, and then holds any number.
    masks_table: bool = False
    #: Loop counters from 0 to 63, and those among them that are less than `n`.
    counters: list[str] = field(default_factory=list)
    below_n: list[str] = field(default_factory=list)
    #: More kinds of `word`, from the program's features.
    words: list[Maker] = field(default_factory=list)

    def pick(self, *choices: str | Maker) -> str:
        choice = self.rng.choice(choices)
        return choice if isinstance(choice, str) else choice()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def entry(self, index: str) -> str:
        """From 0 to 7."""
        table = f"(table[{index}] & 7)" if self.masks_table else f"table[{index}]"
        return self.pick(table, table, table, table, f"constants[{index}]", f"globals[{index}]", self.linked(index))

    def linked(self, index: str) -> str:
        return f"links[{self.pick('0', '1', 'm & 1')}][{index}]"

    def small(self, depth: int = 2) -> str:
        """An int from 0 to 63, which is the same for all threads that are still together."""
        if depth and self.chance(self.tables):
            index = self.small(depth - 1)
            return part(self.pick(*[self.entry(index)] * 4, f"(patterns[{index}] + 1)"), "1")
        if depth == 0 or self.chance(0.5):
            counters = [f"(int){counter}" for counter in self.counters]
            extent = f"all.extents[{self.rng.randrange(3)}]"
            return self.pick(*counters * 3, "s", "n", "m", extent, str(self.rng.randrange(8)))
        a, b = self.small(depth - 1), self.small(depth - 1)
        forms = [f"(({a} + {b}) & 63)", f"({a} / ({b} + 1))", f"(({a} << ({b} & 7)) & 63)", f"min({a}, {b})"]
        return part(self.pick(*forms, f"({a} % ({b} + 1))", "int(blockDim.x & 63)", "int(gridDim.y & 63)"), "1")

    def row(self) -> str:
        rows = [f"({counter} & 15)" for counter in self.counters]
        fixed = str(self.rng.randrange(3))
        return self.pick(fixed, fixed, fixed, *rows, lambda: f"({self.small(1)} & 15)", "(x & 3)")

    def own(self, buffer: str) -> str:
        """One of the thread's own elements."""
        row = part(self.row(), "0")
        return self.pick(f"{buffer}[i + columns * {row}]", f"({buffer} + columns * {row})[i]")

    def shared_input(self) -> str:
        """Sums of an unsigned type may wrap on their way to a valid index."""
        kind = self.pick("int", "int", "unsigned", "size_t", "long")
        terms = []
        for _ in range(self.rng.randint(1, 3)):
            k = self.pick(*self.counters * 3, "m", "2")
            term = self.pick("i", "i", f"{k}", f"{k} * n", f"{k} * {self.rng.randrange(2, 60)}", "i * 3", "x & 255")
            terms.append(part(f" {self.pick('+', '+', '+', '-')} {kind}({term})"))
        terms.insert(self.rng.randint(0, len(terms)), f" + {16000 + self.rng.randrange(4)}")
        address = f"source[{kind}(0){''.join(terms)}]"
        return self.pick(address, address, address, f"__ldg(&{address})")

    def word(self, depth: int = 2) -> str:
        """Any unsigned."""
        if depth == 0 or self.chance(0.3):
            leaf = self.pick(
                *["x", "y", "x", "unsigned(i)", "seed", "unsigned(z)", "unsigned(z >> 32)", "threadIdx.x"],
                *[lambda: f"unsigned({self.small()})", self.shared_input, lambda: self.own("in")] * 2,
                lambda: self.own("out"),
                lambda: f"unsigned(text[(i + {self.small(1)}) % size])",
                lambda: f"stack[{self.pick(self.small(1), self.small(0), 'x')} & 3]",
                "(maybe ? maybe[i] : 5u)",
                "blockIdx.x",
                *self.words,
                f"{self.rng.getrandbits(self.rng.choice([3, 8, 32]))}u",
            )
            return part(leaf, "x")
        return part(self.combine(self.word(depth - 1), self.word(depth - 1), depth), "x")

    def combine(self, a: str, b: str, depth: int) -> str:
        return self.pick(
            *[f"({a} {operator} {b})" for operator in "++-*^&|"],
            f"({a} {self.pick('<<', '>>')} ({b} & 31))",
            f"(m < 32 ? {a} {self.pick('<<', '>>')} m : {b})",
            f"(n ? {a} {self.pick('/', '%')} n : {b})",
            f"({a} {self.pick('/', '%')} ({b} | 1))",
            f"({a} / unsigned(divisor) + {b} % unsigned(divisor))",
            f"unsigned((int({a}) >> 1) {self.pick('/', '%')} divisor)",
            f"unsigned({self.pick('min', 'max')}((int)({a}), (int)({b})))",
            f"unsigned(({self.pick('short', 'signed char', 'unsigned short', 'bool')})({a}))",
            f"unsigned({self.pick('__popc', '__clz', '__ffs')}({a}))",
            self.pick(f"__umulhi({a}, {b})", f"__funnelshift_l({a}, {b}, m)", f"min({a}, {b})"),
            lambda: f"({self.condition(depth=depth - 1)} ? {a} : {b})",
            lambda: f"unsigned({self.long(depth - 1)} >> {self.pick('0', '7', '32')})",
            lambda: f"__float_as_uint({self.real(depth - 1)})" if self.exact else a,
        )

    def long(self, depth: int = 1) -> str:
        """Any unsigned long long. Many fit 32 bits."""
        if depth == 0:
            cast = "(unsigned long long)"
            return self.pick("z", "big", f"{cast}i", f"{cast}({self.word(0)})", f"{cast}int({self.word(0)})")
        a, b = self.long(depth - 1), self.long(depth - 1)
        forms = [f"({a} {operator} {b})" for operator in "+-*"] + [f"({a} / big)", f"({a} % ({b} | 1))"]
        signed = f"(unsigned long long)(((long long){a} >> 1) {self.pick('/', '%')} divisor)"
        return part(self.pick(*forms, signed, f"({a} * n + m)", f"({a} << m)", "((i * 7ull + n) / (m + 1ull))"), "z")

    def real(self, depth: int = 2) -> str:
        """From 0 to 1. No form magnifies the errors of its operands, so compilers stay close however they round."""
        if depth == 0 or self.chance(0.3):
            edges = [f"edge[{index}]" for k in self.below_n for index in (k, f"n - 1 - {k}")]
            ahead = [f"({k} + 2 < n ? edge[{k} + 2] : h)" for k in self.below_n]
            leaf = self.pick(
                *["f", "h", "f", "scale", "0.5f", *edges * 2, *ahead],
                *[lambda: self.own("inReal")] * 2,
                lambda: self.own("outReal"),
                lambda: f"(({self.word(0)} & 255) * 0.00390625f)",
            )
            return part(leaf, "f")
        a, b = self.real(depth - 1), self.real(depth - 1)
        library = [f"sinf({a})", f"expf(-{a})", f"(0.3f * powf({a} + 1, {self.pick('scale', '1.5f')}))"]
        form = self.pick(
            *[f"(0.3f * {a} + 0.6f * {b})"] * 4,
            f"(1 - 0.5f * {a} * {b})",
            f"({a} / (2 + {b}))",
            f"({a} / (1 + scale))",
            f"(sqrtf(1 + {a}) - 0.5f)",
            f"{self.pick('fminf', 'fmaxf')}({a}, {b})",
            f"fmaf({a}, 0.7f, 0.1f)",
            f"float(0.3 * {a} + 0.7 * scale)",
            lambda: f"({self.condition(depth=depth - 1)} ? {a} : {b})",
            *([] if self.exact else [*library, f"({a} * sinf(0.9f))"]),
        )
        return part(form, "f")

    def wild(self, depth: int = 2) -> str:
        """Any float, with NaNs, denormals and approximations."""
        if depth == 0:
            return self.pick("wild", "wild", "raw[i]", "f", "float(m)", self.rng.choice(WILD_FLOATS))
        a, b = self.wild(depth - 1), self.wild(depth - 1)
        function = self.pick("sqrtf", "rsqrtf", "__sinf", "__expf", "__log2f", "__saturatef", "fabsf", "rintf", "-")
        forms = [f"({a} {operator} {b})" for operator in "+-*/"] + [f"{function}({a})"] * 2
        others = [f"__fdividef({a}, {b})", f"fminf({a}, {b})", f"({a} < {b} ? {a} : 2.0f)", f"float(double({a}) / {b})"]
        return part(self.pick(*forms, *others, f"float(__float2int_rz({a}))"), "wild")

    def condition(self, together: bool = False, depth: int = 1) -> str:
        common = f"{self.small(depth + 1)} {self.pick('<', '==', '!=', '>')} {self.small(depth)}"
        if together:
            return f"({common})"
        own = self.pick(
            lambda: f"{self.word(depth)} % {self.rng.randint(2, 7)} == 0",
            lambda: f"{self.word(depth)} < {self.word(0)}",
            lambda: f"{self.real(0)} > 0.6f" if self.exact else "(x & 4)",
            self.pick("int(i) < count", "blockIdx.x < 2", "i % 5 == 1"),
        )
        return part(f"({self.pick(common, own, own, f'{common} && {own}', f'{own} || {common}')})", "true")
