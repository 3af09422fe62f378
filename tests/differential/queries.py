"""Code that a table steers: searches for patterns, and interpreters."""

from .marks import part
from .sections import Sections
from .statements import Statements


def search(g: Statements) -> str:
    p, j = g.fresh(), g.fresh()
    at = f"i + {g.pick('0', '0', '0', '2')}"
    length = f"({g.entry(p)} + {g.rng.randrange(3)})"
    pattern = f"patterns[{g.pick(f'{p} * 4', f'constants[{p}] * 8')} + {j}]"
    differs = g.pick(f"text[{at} + {j}] != {pattern}", f"(text + {at})[{j}] != {pattern}")
    if g.chance(0.2):
        differs = f"(constants[{p} + {j}] && {differs})"
    outside = g.pick(f"{at} + {j} >= size", f"{j} >= size - int({at})")
    overhangs = f"if ({at} + {length} > size) {g.pick('continue', 'break')};"
    counting = f"for (int {j} = 0; {j} < {length}; ++{j})"
    test = g.pick(
        f"int {j} = 0; while ({j} < {length} && !({outside}) && !({differs})) ++{j}; bool same = {j} == {length};",
        f"bool same = true; {counting} if ({outside} || {differs}) {{ same = false; break; }}",
        f"{overhangs} {g.pick('int', 'bool', 'char')} same = 1; {counting} if ({differs}) same = 0;",
        f"{overhangs} bool same = true; {counting} same &= !({differs});",
    )
    action = g.pick(
        f"x = x * 5 + {p};",
        f"{{ x += {p}; break; }}",
        f"atomicAdd(totals, {p} + 1);",
        f"out[i] += constants[{p}];",
        "x ^= 1; else x *= 3;",
    )
    count = g.pick("min(n, 14)", "12", f"{g.entry('0')} + 5")
    return f"for (int {p} = 0; {p} < {count}; ++{p}) {{ {test} if (same) {action} }}"


def interpreter(g: Statements) -> str:
    """It only jumps forward."""
    pc = g.fresh()
    push = "machine.items[machine.top++ & 7] ="
    top = "machine.items[(machine.top - 1) & 7]"
    g.counters.append(pc)
    actions = [
        g.pick(
            lambda: f"{push} {g.word(1)};",
            lambda: f"{top} = {top} * 3 + {g.word(0)};",
            f"if (machine.top > 1) {{ const unsigned b = {top}; --machine.top; {top} {g.pick(*'+^*')}= b; }}",
            f"if ({top} & 2) {pc} += {g.entry(f'{pc} + 1')} / 2;",
            g.assignment,
        )
        for _ in range(7)
    ]
    g.counters.pop()
    cases = "".join(part(f"case {code}: {action} break;\n") for code, action in enumerate(actions))
    start = g.pick(" = {1, {x}};", *["; machine.top = 1, machine.items[0] = x;"] * 2)
    return (
        f"{{ struct {{ int top; unsigned items[8]; }} machine{start}\n"
        f"for (int {pc} = 0; {pc} < {g.pick('10', 'min(n, 14)')}; ++{pc}) switch ({g.entry(pc)}) {{\n{cases}}}\n"
        f"x += {top}; }}"
    )


def add_queries(g: Statements, _: Sections) -> None:
    g.extras += [lambda: search(g), lambda: interpreter(g)]
