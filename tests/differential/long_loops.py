"""Loops whose trips lanes could share: sums, extremes, maps, recurrences and searches."""

from dataclasses import replace

from .marks import part
from .statements import Place, Statements


def trip(g: Statements, k: str, place: Place, is_short: bool) -> str:
    """With `is_short`, the counter is below 16 and may choose a row."""
    sum_, word = g.pick("x", "y"), g.pick(g.shared_input, f"source[i * 64 + {k}]", f"source[source[{k}] >> 17]")
    real = f"({word} & 255) * 0.00390625f"
    maps = [
        f"out[i + columns * {k}] {g.pick('=', '+=')} {word};",
        f"outReal[i + columns * {k}] = {g.pick('f', real, f'inReal[i + columns * {k}]')};",
        f"if ({k}) out[i + columns * {k}] = out[i + columns * ({k} - 1)] + {word};",
        f"{sum_} += {g.pick('in', 'out')}[i + columns * (15 - {k})];",
    ]
    return g.pick(
        *[f"{sum_} {g.pick('+=', '+=', '-=', '^=', '|=')} {word};"] * 2,
        f"if ({word} % 3 == 0) {sum_} += {g.pick('1', word)};",
        f"{sum_} = {g.pick('min', 'max')}({sum_}, {word});",
        f"z += (unsigned long long){word} << ({k} & 31);",
        *[f"{g.pick('f', 'h')} = 0.5f * {g.pick('f', 'h')} + 0.5f * {real};"] * 2,
        f"if ({word} > x) x = {word}, y = {k};",
        f"for (int r = 0; r < {g.pick('3', 'n % 4', f'int({k} % 3)')}; ++r) {sum_} += source[i + r] % 7 + {word};",
        f"{{ unsigned few[4] = {{1, 2, {word}, 4}}; few[{word} & 3] += {k}; {sum_} += few[{k} & 3]; }}",
        f"stack[{word} & 3] += {k};",
        f"atomicAdd(totals + ({word} & 3), {k});",
        f"if ({g.pick(f'{word} % 29 == 0', f'{sum_} % 31 == 0')}) {g.pick('break;', 'continue;', 'return;')}",
        lambda: g.statement(place),
        *maps * (2 * is_short),
    )


def long_loop(g: Statements, place: Place) -> str:
    k, kind = g.fresh(), g.pick("int", "int", "unsigned", "size_t")
    is_short = g.chance(0.35)
    end = g.pick("16", "min(n, 16)", "13") if is_short else g.pick("n", "m", "63", "41", "int(source[i] & 63)")
    header = g.pick(
        *[f"{kind} {k} = 0; {k} < {end}; ++{k}"] * 3,
        f"int {k} = {end} - 1; {k} >= 0; --{k}",
        f"{kind} {k} = i % 3; {k} < {end}; {k} += {g.pick('1', '2')}",
    )
    inner = replace(place, depth=0, may_break=True, trips=64)
    g.counters.append(k)
    body = "".join(part(trip(g, k, inner, is_short) + "\n") for _ in range(g.rng.randint(1, 3)))
    g.counters.pop()
    loop = part('_Pragma("unroll 1") ') * g.chance(0.7) + f"for ({header}) {{\n{body}}}"
    return g.pick(loop, loop, f"if (source[i] & 2) {{ {loop} }}", f"for (int r = 0; r < m % 3; ++r) {{ {loop} ++y; }}")


def long_loops(g: Statements, place: Place) -> str:
    pieces = [g.pick(lambda: long_loop(g, place), lambda: g.statement(replace(place, depth=0))) for _ in range(2)]
    pieces.insert(g.rng.randrange(3), long_loop(g, place))
    return "".join(part(piece + "\n") for piece in pieces)
