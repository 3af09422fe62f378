"""The host side of a program: launches, between which values, shapes, pointers and data change."""

import random

from .expressions import WILD_FLOATS, Maker
from .marks import part

#: Grids and blocks. Blocks are whole warps, and no grid has more threads than a buffer has columns.
SHAPES = [("4", "32"), ("2", "64"), ("2, 4", "16, 2"), ("4, 4", "8, 2, 2"), ("1", "96"), ("3", "32"), ("1, 1, 2", "64")]
LARGE_BLOCKS = [("1", "256"), ("2", "64, 4")]
#: With several warps in a block, and grids that factors do not divide.
ROOMY = [
    ("7", "64"),
    ("4", "128"),
    ("3", "128"),
    ("3, 2", "32, 2"),
    ("2, 2", "16, 8"),
    ("5, 3", "32"),
    ("2", "8, 8, 4"),
]
ODD = [("5", "100"), ("3, 3", "10, 5"), ("6, 7", "12")]
PARTIAL_WARPS = [("4, 2", "7, 3"), ("8", "1"), ("2", "45")]
ROUTES = ["stream", "graph", "besideWait", "behindWait"]
#: It leaves each thread 64 registers.
FULL_BLOCK = "launch(1, dim3(32, 32));\n"
NOT_FINITE = ["__builtin_inff()", '__builtin_nanf("")']


def change_of_value(rng: random.Random) -> str:
    return rng.choice(
        [
            *[f"v.n = {rng.choice([0, 1, 2, 4, 7, 16, 17, 33, 40])};"] * 3,
            *[f"v.m = {rng.choice([0, 1, 3, 8, 31, 32, 63])};"] * 2,
            f"v.count = {rng.choice([0, 31, 100, 512])};",
            f"v.divisor = {rng.choice([1, -1, 2, 7, -8, 1000, 65537, 2**31 - 1])};",
            f"v.big = {rng.choice([1, 10, 2**32 - 1, 2**32, 2**40 + 3, 2**64 - 1])}ull;",
            f"v.extents[{rng.randrange(3)}] = {rng.randrange(8)};",
            f"v.scale = {rng.choice(['0.0f', '1.0f', '0.3f'])};",
            f"v.wild = {rng.choice([*WILD_FLOATS, *NOT_FINITE])};",
            f"v.seed = {rng.getrandbits(32)}u;",
            f"v.tiny = {rng.choice([-128, -1, 0, 5, 127])}, v.brief = {rng.choice([0, 255, 32767, 32768, 65535])};",
            f"v.limit = {rng.choice([0, -3, 46341, 2**30, 2**31 - 1, 1 - 2**31])};",
            f"v.maybe = {rng.choice(['nullptr', 'v.source'])};",
            f"v.wideIn = world.wide + rows * columns + {rng.randrange(4)};",
            f"v.wideOut = world.wide + {rng.randrange(4)};",
        ]
    )


def change_of_overlap(rng: random.Random) -> str:
    row = rng.choice([0, 0, 1, 2, 3, 15, 16])
    return rng.choice([f"v.in = world.words + columns * {row};", f"v.inReal = world.reals + columns * {row};"])


def change_of_data(rng: random.Random) -> str:
    return rng.choice(
        [
            "world.changeTable();",
            f"world.changeTableAt({rng.randrange(8)});",
            f"world.changePatternAt({rng.randrange(20)});",
            "world.changeLinked();",
            f"WRITE({rng.choice(['constants', 'globals'])}, world.numbers());",
            f"v.table = world.tables + {rng.choice([0, 1, 64])};",
        ]
    )


def alone(rng: random.Random) -> str:
    """One thread cannot race, so anything may overlap."""
    changes = [
        f"v.in = v.out + {rng.randrange(3)};",
        "v.table = reinterpret_cast<int *>(v.out);",
        "v.maybe = v.out;",
        f"v.wideIn = v.wideOut + {rng.randrange(4)};",
    ]
    changed = " ".join(part(change) for change in changes if rng.random() < 0.7)
    return part(f"{{ const Arguments kept = v; launch(1, 1); {changed} launch(1, 1); v = kept; }}\n")


def sequence(
    rng: random.Random, shapes: list[tuple[str, str]], overlaps: bool, data: float, solo: bool, changes: list[Maker]
) -> str:
    """`data` is how likely a change is one of data, and `changes` are those of the program's features."""

    def reshape() -> str:
        grid, block = rng.choice(shapes)
        return f"grid = dim3({grid}), block = dim3({block});"

    def change() -> str:
        if rng.random() < data:
            return change_of_data(rng)
        if overlaps and rng.random() < 0.3:
            return change_of_overlap(rng)
        return reshape() if rng.random() < 0.15 else change_of_value(rng)

    def launch() -> str:
        extras = [make() for make in changes if rng.random() < 0.4]
        route = part(f"world.route = Route::{rng.choice(ROUTES)}; ") * (rng.random() < 0.2)
        return "".join(part(statement + "\n") for statement in [*extras, route + "launch(grid, block);"])

    text = reshape() + "\n" + "".join(part(change_of_value(rng) + "\n") for _ in range(4))
    # A few programs go on until values are given up as dynamic.
    for _ in range(7 if rng.random() < 0.06 else rng.randint(1, 3)):
        text += launch() + "".join(part(change() + "\n") for _ in range(rng.randint(1, 2)))
    return text + launch() + alone(rng) * solo
