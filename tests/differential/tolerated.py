"""Statements that C++ leaves undefined, but that CUDA programs rely on, since nvcc's builds do as the GPU does."""

from .sections import Sections
from .statements import Statements


def overflow(g: Statements) -> str:
    """A compiler that trusts signed arithmetic knows the sign of these, and folds their uses."""
    kind = g.pick("int", "int", "int", "long")
    natural = g.pick("t", "int(threadIdx.x)", "int(x >> 1)", "int(y & 0xffff)", "int(i)", lambda: g.small(1))
    factor = g.rng.getrandbits(31 if kind == "int" else 63) | 1
    wrapped = g.pick(
        f"{natural} * {factor}",
        f"{natural} * {factor} + {g.rng.randrange(20000)}",
        f"limit + {natural}",
        f"{natural} * limit",
        f"-limit - {natural}",
        f"int({g.word(1)}) * {g.rng.randrange(2, 40)}",
    )
    use = g.pick(
        "wrapped & 0x7fffffff",
        "abs(int(wrapped)) % 1000",
        "wrapped % 1021 < 0 ? wrapped % 1021 + 1021 : wrapped % 1021",
        "wrapped < 0",
        f"wrapped < {g.pick('m', 'n', 'limit')}",
        f"wrapped / {g.pick('2', '7', 'int(n + 1)')}",
        "wrapped >> 29",
        "wrapped",
        "source[(wrapped % 1000 + 1000) % 1000]",
        f"min(wrapped, {kind}(100))",
    )
    return f"{{ const {kind} wrapped = {wrapped}; z = z * 5 + ({use}); }}"


def long_shift(g: Statements) -> str:
    value = g.pick("1u", "~0u", "-1", "x", "int(y)", "short(x)", "z", "1ull")
    amount = g.pick("warpSize", "m", "n", "32 - m % 32", "x & 63", "blockDim.x", "t", "2 * m", lambda: g.small(1))
    shift = f"{g.pick('SHIFT_LEFT', 'SHIFT_RIGHT')}({value}, {amount})"
    return g.pick(f"x += y & ({shift} - 1);", f"z = z * 5 + {shift};", f"y += ({amount}) < 32 ? 3 : {shift} + 1;")


def division_by_zero(g: Statements) -> str:
    """The result is discarded."""
    kind, operation = g.pick("int", "unsigned", "long", "short"), g.pick("QUOTIENT", "REMAINDER")
    divisor = g.pick("n", "m", "x & 3", "t % 3", "source[i] % 4", lambda: g.small(1))
    use = g.pick("x += by ? result : 7;", "if (by != 0) y += result; else x ^= 5;")
    return f"{{ const {kind} of = {g.word(1)}, by = {divisor}, result = {operation}(of, by); {use} }}"


def flag(g: Statements) -> str:
    element = f"flags[{g.pick('i & 63', 'x & 63', lambda: g.small(1))}]"
    return g.pick(f"if ({element}) ++x;", f"y += !{element};", f"x += {element} ? 9 : 2;", f"x += {element} && y & 1;")


def conversion(g: Statements) -> str:
    real = f"float(int({g.word(1)})) * {g.pick('1.0f', '4.0f', '0x1p33f')}"
    return f"z += TRUNCATE({g.pick('int', 'unsigned', 'long')}, {real});"


def equal_products(g: Statements) -> str:
    """Fusing one of the two would leave the other's rounding error."""
    return f"{{ const float a = {g.real(0)}, b = {g.real(0)}; x += a * b - {g.pick('a * b', 'b * a')} != 0; }}"


def add_tolerated(g: Statements, sections: Sections) -> None:
    makers = [overflow, overflow, overflow, long_shift, long_shift, division_by_zero, flag, conversion, equal_products]
    g.extras.append(lambda: g.rng.choice(makers)(g))

    def on_host() -> str:
        kind, real = g.pick("unsigned", "char", "short", "int"), g.pick("-3.5f", "200.0f", "70000.5f", "5e9f")
        return f"{{ volatile float real = {real}; world.note({kind}(real)); }}"

    sections.changes.append(on_host)
