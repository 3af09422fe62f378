"""Branches and loops that need many registers, and so invite splitting."""

from dataclasses import replace

from .marks import part
from .statements import Place, Statements

UNROLLED = '_Pragma("unroll") for (int j = 0; j < {}; ++j)'


def heavy_work(g: Statements) -> str:
    width = g.rng.choice([40, 48])
    each = UNROLLED.format(width)
    return part(
        f"{{ float state[{width}]; const float start = {g.real(1)}; {each} state[j] = start * ((j + 9) / 64.0f);\n"
        f'_Pragma("unroll 1") for (int step = 0; step <= {g.pick("x % 3", "source[5] % 3")}; ++step) '
        f"{each} state[j] = 0.3f * state[j] + 0.6f * state[(j + 1) % {width}];\n"
        f"f = 0; {each} f += state[j]; f *= 0.015625f; }}\n"
    )


def heavy_branch(g: Statements, place: Place) -> str:
    place = replace(place.apart(), depth=1)

    def some() -> str:
        return "".join(g.statement(place) for _ in range(g.rng.randrange(3)))

    def rare() -> str:
        return g.pick(f"{g.shared_input()} % 5 == 0", "in[i] % 3 == 0", "i % 5 == 1", g.condition)

    arm = f"{some()}{heavy_work(g)}{some()}"
    branch = g.pick(
        lambda: f"if ({rare()}) {{\n{arm}}} else {{\n{some()}}}",
        lambda: f"if ({rare()}) {{\n{some()}if ({rare()}) {{\n{arm}}} }}",
        lambda: f"if ({rare()} || {rare()}) {{\n{arm}}}",
        lambda: f"switch (source[i] % 3) {{ case 1: {{\n{arm}}} {g.pick('break;', '')} case 0: {{\n{some()}}} }}",
    )
    return f"{some()}{branch}\n{some()}"


def loop_of_groups(g: Statements, place: Place) -> str:
    """Mostly independent groups, which each carry 14 values."""
    each, count = UNROLLED.format(14), g.rng.randint(3, 4)
    place = replace(place.apart(), depth=0)
    before = inside = after = ""
    for group in range(count):
        state = f"state{group}"
        start = g.pick(f"(source[i + 40 * j + {group}] & 255) * 0.00390625f", "inReal[i + columns * j]")
        before += f"float {state}[14]; {each} {state}[j] = {start};\n"
        fed = g.pick(*["edge[k]", "inReal[i + columns * (k % 8)]"] * 3, "f", f"state{g.rng.randrange(count)}[13]")
        effect = g.pick(*[""] * 5, "outReal[i + columns * (k % 3)] = u;", "h = 0.5f * h + 0.5f * u;")
        feed = f"{{ float u = {fed}; {each} u = {state}[j] = 0.6f * {state}[j] + 0.3f * u; {part(effect)} }}\n"
        inside += part(g.pick(*[feed] * 3, f"if (i % 3) {feed}", f"for (int r = 0; r <= k % 2; ++r) {feed}"))
        row = f"outReal[i + columns * {10 + group}]"
        after += part(f"{{ float sum = 0; {each} sum += {state}[j]; {row} = sum * 0.0625f; }}\n")
        before += g.statement(place) * g.chance(0.2)
        after += g.statement(place) * g.chance(0.2)
    bound = g.pick("n", "n - i % 4", "min(n, int(source[1] % 9))")
    return f"{before}for (int k = 0; k < int({bound}); ++k) {{\n{inside}}}\n{after}"
