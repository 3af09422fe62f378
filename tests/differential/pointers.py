"""Pointers as values: null or into any memory space, chosen, compared, stored and subtracted."""

import random

from .marks import part
from .sections import Sections
from .statements import Statements

#: Words that only this thread uses, by the function that is true of their space.
OWN = {
    "__isLocal": ["stack", "stack + 3", "stack + (x & 3)"],
    "__isShared": ["own + t"],
    "__isGlobal": ["out + i", "in + i", "out + i + columns", "spare + i"],
}
READ_ONLY = {"__isConstant": ["constants", "constants + m"], "__isGlobal": ["globals", "source + i"]}


def search(g: Statements) -> str:
    """The pointer is null until it finds an element, which may be the first of its space."""
    k, array = g.fresh(), g.pick("stack", "stack", "(own + t)", "(own + t)", "constants", "globals", "table")
    element = f"{array}[{k} % {1 if 'own' in array else 4}]"
    found = g.pick(f"!hit || {element} > *hit", f"({element} & 1) == (x & 1)", f"{k} == t % 4")
    return (
        f"{{ const std::remove_reference_t<decltype(*{array})> *hit = nullptr; "
        f"for (int {k} = 0; {k} < {g.pick('n', '4', 'm % 5')}; ++{k}) if ({found}) hit = &{element}; "
        "x = x * 3 + (hit ? *hit : 11); }"
    )


def ask_space(g: Statements) -> str:
    places = [(test, place) for table in (OWN, READ_ONLY) for test, places in table.items() for place in places]
    (first_test, first), (second_test, second) = g.rng.choices(places, k=2)
    test = g.pick(first_test, second_test)
    # A constant's generic address may count as global too.
    if test == "__isGlobal" and "__isConstant" in (first_test, second_test):
        test = "__isConstant"
    return (
        f"{{ const bool which = {g.condition()}; "
        f"x += ON_DEVICE({test}(which ? (const void *)({first}) : {second})) "
        f"ON_HOST(which ? {int(test == first_test)} : {int(test == second_test)}); }}"
    )


def compare_arguments(g: Statements) -> str:
    """Only pointers into one allocation are ordered."""
    row = f"columns * {g.rng.randrange(4)}"
    tests = [f"in == out + {row}", f"in < out + {row}", f"in - out > {row}", "maybe == source", "!edge", "out == spare"]
    return f"if ({g.pick(*tests, 'uintptr_t(wideIn) % 16 == 0')}) x += 13; else y ^= 6;"


def tag(g: Statements) -> str:
    """An address that an earlier launch has stored is still that of the same object."""
    address = g.pick("label()", "label()", "&variable", "globals + 1", "constants")
    return f"{{ x += tags[i] == {address}; tags[i] = {address}; }}"


def reach_across(g: Statements) -> str:
    """`spare` is reached from a pointer into another allocation."""
    k = g.fresh()
    return f"for (int {k} = 0; {k} < n % 8; ++{k}) out[i + ({k} % 2 ? 0 : distance)] += spare[i] + 1;"


def add_pointers(g: Statements, sections: Sections) -> None:
    # With few spaces, a compiler can infer one.
    places = [place for test in g.rng.sample(list(OWN), g.rng.choice([1, 1, 2, 3])) for place in OWN[test]]
    others = [ask_space, compare_arguments, tag] + [reach_across] * (g.tolerant and not g.restricted)

    def target() -> str:
        return part(g.pick(*places, *places, "none", "p", "q"), "none")

    def statement() -> str:
        pointer = g.pick("p", "q")
        return g.pick(
            *[lambda: f"{pointer} = {g.condition()} ? {target()} : {target()};"] * 3,
            lambda: f"if ({pointer}) *{pointer} += {g.word(1)}; else ++y;",
            f"x += {pointer} ? *{pointer} : 3;",
            *[lambda: f"x = x * 3 + ({pointer} {g.pick('==', '!=')} {target()});"] * 2,
            *[lambda: search(g)] * 2,
            *[lambda: g.rng.choice(others)(g)] * 4,
        )

    sections.declarations += '__device__ const char *label() { return "wall"; }\n'
    sections.prologue += f"unsigned *const none = nullptr, *p = none, *q = {part(g.pick(*places), 'none')};\n"
    sections.epilogue += part("y += (p ? *p : 5) + (p == q);\n")
    g.extras.append(statement)


def probe(rng: random.Random, overlaps: bool) -> tuple[str, str]:
    """Returns a statement that goes wrong if a fact about pointers does not hold, and a launch that breaks the fact."""
    if overlaps and rng.random() < 0.5:
        row = rng.randrange(4)
        statement = f"x += in[i]; out[i + columns * {row}] = x * 3; y += in[i];"
        change = f"v.in = v.out + columns * {row};"
    else:
        statement = "for (int j = 0; j < 4; ++j) x = x * 7 + wideIn[4 * i + j];"
        change = f"v.wideIn = world.wide + rows * columns + {rng.randint(1, 3)};"
    return part(statement + "\n"), part(change + " launch(grid, block);\n")
