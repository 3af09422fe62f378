"""Arithmetic on __half and __nv_bfloat16, alone and in pairs."""

from .marks import part
from .sections import Sections
from .statements import Statements


def formula(g: Statements, two: str, depth: int) -> str:
    """No product may be fused with a sum, and none overflows. `two` is the suffix of the functions for pairs."""
    if depth == 0:
        return g.pick("a", "b", "c")
    a, b = formula(g, two, depth - 1), formula(g, two, depth - 1)
    forms = [f"({a} + {b})", f"({a} - {b})", f"__hmul{two}_rn({a}, {b})", f"__hfma{two}({a}, {b}, c)"] * 2
    forms += [f"__hmax{two}({a}, {b})", f"__habs{two}({a})", f"__hneg{two}({a})"]
    return part(g.pick(*forms, f"__lowhigh2highlow({a})" if two else f"({a} < {b} ? a : b)"), "a")


def statement(g: Statements) -> str:
    kind, two = g.pick("__half", "__half", "__nv_bfloat16"), g.pick("", "2")

    def number() -> str:
        return f"{kind}(({g.pick(lambda: g.word(0), 'unsigned(m)', '77u')} & 0xfff) * 0x1p-10f - 2)"

    def operand() -> str:
        return f"{kind}2({number()}, {number()})" if two else number()

    update = f"c = {formula(g, two, 2)};"
    results = "".join(f" x = x * 3 + int(float(c{lane}) * 0x1p14f);" for lane in ([".x", ".y"] if two else [""]))
    # Only the variants must give these bits, as a compiler may fuse.
    fused = part(f" ON_DEVICE(raw[i] = float((a * b + c){'.x' * len(two)});)") * g.chance(0.1)
    return f"{{ {kind}{two} a = {operand()}, b = {operand()}, c = {operand()}; {update}{results}{fused} }}"


def add_halves(g: Statements, _: Sections) -> None:
    g.extras.append(lambda: statement(g))
