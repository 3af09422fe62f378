"""Integers of every width and sign: mixed in arithmetic, kept in variables, and used as indices that wrap."""

from dataclasses import dataclass

from .marks import part
from .sections import Sections
from .statements import Statements


@dataclass(frozen=True)
class Type:
    bits: int
    signed: bool

    def __str__(self) -> str:
        return f"{'u' * (not self.signed)}int{self.bits}_t"

    @property
    def variable(self) -> str:
        return f"{'i' if self.signed else 'u'}{self.bits}"

    @property
    def promoted(self) -> "Type":
        return self if self.bits >= 32 else Type(32, True)


TYPES = [Type(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)]
NARROW = TYPES[:4]


def common_type(a: Type, b: Type) -> Type:
    return max(a.promoted, b.promoted, key=lambda kind: (kind.bits, not kind.signed))


class Integers:
    """Signed arithmetic overflows only in a tolerant program."""

    def __init__(self, g: Statements) -> None:
        self.g = g

    def any_type(self) -> Type:
        return self.g.rng.choice([*TYPES, Type(32, True)])

    def constant(self, kind: Type) -> str:
        rng, top = self.g.rng, 1 << kind.bits - 1
        ends = [0, 1, 2, -1, top, top - 1, top - 3, 1 << rng.randrange(kind.bits)]
        return f"{kind}({rng.choice([*ends, rng.randrange(20), rng.getrandbits(kind.bits)]) % (2 * top):#x})"

    def leaf(self, kind: Type) -> str:
        g = self.g
        return g.pick(
            *[kind.variable] * 3,
            *[self.any_type().variable, "x", "t", "threadIdx.x", "tiny", "brief", "limit", "z", *g.counters],
            *[lambda: self.constant(kind)] * 4,
            f"reinterpret_cast<const {self.any_type()} *>(source)[i]",
            lambda: g.small(1),
        )

    def value(self, kind: Type, depth: int = 2) -> str:
        if depth == 0 or self.g.chance(0.15):
            # Without the sign, a cast around this one would read as a function type.
            return part(f"{kind}(+{self.leaf(kind)})", kind.variable)
        return part(f"{kind}({self.operation(kind if self.g.chance(0.5) else self.any_type(), depth)})", kind.variable)

    def arithmetic(self, kind: Type, depth: int) -> str:
        g = self.g
        other, operator = kind if g.chance(0.6) else self.any_type(), g.pick(*"++-*&|^")
        a, b = self.value(kind, depth - 1), g.pick(self.constant(other), lambda: self.value(other, depth - 1))
        result = common_type(kind, other)
        needed = {"*": kind.bits + other.bits}.get(operator, max(kind.bits, other.bits))
        if operator in "+-*" and result.signed and needed >= result.bits and not g.tolerant:
            a = f"{Type(result.bits, False)}({a})"
        return f"{a} {operator} {b}"

    def sign(self, kind: Type, depth: int) -> str:
        """-1, 0 or 1, in a way that a compiler can prove."""
        a, most = self.value(Type(kind.bits, True), depth - 1), 2 ** (kind.bits - 1) - 1
        wide = Type(kind.promoted.bits, True)
        return self.g.pick(
            f"({a} >> {kind.bits - 1})",
            f"({a} % 2)",
            f"min({wide}({a} % 2), {wide}(0))",
            f"(min({wide}({a}), {wide}(0)) / {most})",
            f"min(max({wide}({a}), {wide}(-1)), {wide}(0))",
            f"-{wide}({a} < {self.value(kind, 0)})",
        )

    def operation(self, kind: Type, depth: int) -> str:
        g, wide = self.g, kind.promoted

        def operand() -> str:
            return self.value(kind, depth - 1)

        def amount() -> str:
            ends = [1, kind.bits - 1, kind.bits - 2, kind.bits // 2, g.rng.randrange(wide.bits)]
            return g.pick(*map(str, ends), lambda: f"({self.value(self.any_type(), 0)} & {wide.bits - 1})")

        def divisor() -> str:
            constant = g.rng.choice([2, 3, 7, 8, 255, -2, -5, 2 ** (kind.bits - 1) - 1])
            return g.pick(str(constant), str(constant), lambda: f"(({operand()} | 1) & ~2)")

        return g.pick(
            *[lambda: self.arithmetic(kind, depth)] * 6,
            *[lambda: f"{operand()} {g.pick('<<', '>>')} {amount()}"] * 2,
            lambda: f"{operand()} {g.pick(*'/%')} {divisor()}",
            lambda: f"{operand()} {g.pick('<', '<=', '==', '>')} {self.value(self.any_type(), depth - 1)}",
            lambda: f"{g.pick('min', 'max')}({wide}({operand()}), {wide}({operand()}))",
            lambda: f"{operand()} < {operand()} ? {operand()} : {operand()}",
            lambda: f"{g.pick('~', '!', '-' if kind != wide or g.tolerant else '~')}{operand()}",
            lambda: f"{kind}({self.sign(kind, depth)} << {g.pick(str(kind.bits - 1), amount)})",
            lambda: self.element(depth - 1),
        )

    def element(self, depth: int = 1) -> str:
        kind = self.g.rng.choice(NARROW)
        index = self.g.pick(self.g.rng.choice(NARROW).variable, lambda: self.arithmetic(kind, max(depth, 1)))
        return f"(source + {'sourceSize / 2' if kind.signed else '0'})[{kind}({index})]"

    def step(self, kind: Type) -> str:
        if kind.signed and kind.bits >= 32 and not self.g.tolerant:
            return f"{kind.variable} ^= {self.value(kind, 1)}"
        by = self.g.pick("3", "100", "m", "tiny", "30000")
        return self.g.pick(f"++{kind.variable}", f"--{kind.variable}", f"{kind.variable} {self.g.pick(*'+-')}= {by}")

    def walk(self) -> str:
        """A narrow counter that indexes, and may wrap on its way."""
        g = self.g
        kind, k = g.rng.choice(NARROW), g.fresh()
        index = f"{Type(kind.bits, True)}({kind.variable}{g.pick('', '', ' + 1', ' - 2')})"
        return (
            f"for (int {k} = 0; {k} < {g.pick('n', 'n', '5')}; ++{k}, {self.step(kind)}) "
            f"x += (source + sourceSize / 2)[{index}];"
        )

    def statement(self) -> str:
        kind = self.any_type()
        return self.g.pick(
            *[lambda: f"{kind.variable} = {self.value(kind, 3)};"] * 2,
            *[lambda: f"z = z * 5 + {self.value(kind, 3)};"] * 2,
            lambda: f"z += int64_t(int({self.sign(Type(32, True), 1)} << {self.g.pick('31', '31', '30')}));",
            lambda: f"x = x * 3 + {self.element()};",
            lambda: f"{self.step(kind)};",
            self.walk,
        )


def add_integers(g: Statements, sections: Sections) -> None:
    integers = Integers(g)
    for place, kind in enumerate(TYPES):
        start = g.pick("x >> 7", f"source[i + {place}]", "t * 9", "tiny", "brief", integers.constant(kind))
        sections.prologue += f"{kind} {kind.variable} = {part(start, '1')}; "
    sections.prologue += "\n"
    folded = "".join(part(f" * 31 + {kind.variable})", ")") for kind in TYPES)
    sections.epilogue += part(f"z += {'(' * len(TYPES)}z{folded};\n")
    g.extras.append(integers.statement)
    g.words += [lambda: f"unsigned({integers.value(integers.any_type())})", integers.element]
