"""The programs of a batch share a file, and so a theme and options. Its number decides them."""

import random
import subprocess
from dataclasses import dataclass
from functools import cache

from .marks import plain

THEMES = [
    *["mixed", "collective", "tables", "loops", "virtual", "registers"],
    *["integers", "pointers", "ordering", "language", "assembly", "schedules", "lanes", "queues"],
]
HEADERS = {"assembly": "halves.h", "csmith": "csmith_math.h"}
#: How the names begin of the transforms' steps that a theme's programs are written for.
THEME_STEPS = {
    "registers": ["branch", "list", "loops", "capped"],
    "loops": ["prefetch", "coarse_"],
    "tables": ["coarse_"],
    "lanes": ["spread4", "spread", "ahead"],
    "queues": ["combine", "ranges", "pad"],
}
THEME_RECIPES = {
    "lanes": ["spread2", "spread8", "unroll_less+ahead", "regroup"],
    "queues": ["ranges+combine+pad4"],
    "registers": ["list", "regroup"],
}
QUICK_PTXAS = "-Xptxas=-O0"
VIRTUAL_MODES = ["auto", "coal", "type-pointer", "switch", "shared-oa", "auto", "indirect"]


@dataclass(frozen=True)
class Batch:
    theme: str
    arch: int
    #: How floats are computed, for nvcc and honecc alike.
    numerics: list[str]
    hone_options: list[str]
    recipes: list[str]
    #: The programs do what C++ leaves undefined, so a result counts only if both of nvcc's builds give it.
    tolerant: bool
    #: The programs also launch 1,024 threads, which a kernel with too many registers is refused.
    fills_blocks: bool
    #: Every launch gets its variant, and not only the first. Variants are most of the cost.
    specializes_all: bool

    @property
    def exact(self) -> bool:
        return self.numerics == ["-fmad=false"]

    @property
    def device(self) -> int:
        """An A100's first shared address is 0, like null. The H100 assembles the PTX of the other old targets."""
        return 80 if self.arch == 80 else 90

    @property
    def programs_per_file(self) -> int:
        """Each variant of a kernel with virtual calls takes longer with every class in its file."""
        return 4 if self.theme == "virtual" else 100

    def source(self, programs: dict[str, str]) -> str:
        headers = "".join(f'#include "{name}"\n' for name in ["harness.h", HEADERS.get(self.theme)] if name)
        spaces = "".join(f"\nnamespace {name} {{{plain(text)}}}\n" for name, text in programs.items())
        entries = "".join(f'{{"{name}", {name}::run}}, ' for name in programs)
        return f"{headers}{spaces}\nconst Program programs[] = {{{entries}{{}}}};\n"


@cache
def transforms() -> list[list[str]]:
    """The steps of each transform that Hone has."""
    listing = subprocess.run(["hone-jit", "--list-steps"], capture_output=True, text=True, check=True).stdout
    return [line.split() for line in listing.splitlines()]


def draw_schedule(rng: random.Random) -> str:
    def step(*verbs: str) -> str:
        return f"{rng.choice(verbs)}_{rng.choice('xxxyy' if steps else 'x')}{rng.choice([2, 2, 2, 3, 4, 4])}"

    steps: list[str] = []
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2])):
        steps.append(rng.choice([step("merge", "stride", "coarse")] * 5 + ["stride_bx2+order_x2"]))
    for _ in range(rng.choice([0, 1, 2]) or not steps):
        steps.append(rng.choice([step("join", "cut"), step("join", "cut", "order"), "lanes_y", "lanes_bx", "trim"]))
    return "+".join(steps)


def draw_recipes(number: int, theme: str) -> list[str]:
    """Each starts from a step that suits the theme. Hone leaves out the steps that it refuses."""
    rng = random.Random(f"recipes {number}")
    recipes = []
    for start in THEME_STEPS.get(theme, [""] * (rng.random() < 0.4)):
        first = rng.choice([step for steps in transforms() for step in steps if step.startswith(start)])
        others = rng.sample([steps for steps in transforms() if first not in steps], rng.randrange(5))
        recipes.append("+".join([first, *map(rng.choice, others)]))
    recipes += THEME_RECIPES.get(theme, [])
    return recipes + [draw_schedule(rng) for _ in range(5 if theme == "schedules" else rng.random() < 0.5)]


def make_batch(number: int, csmith: bool) -> Batch:
    rng = random.Random(f"batch {number}")
    theme, round_number = "csmith" if csmith else THEMES[number % len(THEMES)], number // len(THEMES)
    numerics = [["-fmad=false"]] * 4 + [[]] * 4 + [["--use_fast_math"], ["-prec-div=false", "-ftz=true"]]
    options = ["-rdc=true"] * (rng.random() < 0.12)
    # The emulator runs PTX, so ptxas's effort matters only where registers decide on forms or on a launch.
    counts_registers = theme != "virtual" and rng.random() < (0.25 if theme in ("loops", "mixed") else 0.05)
    if not counts_registers:
        options += ["--hone-disable=fit-registers"] + [QUICK_PTXAS] * (theme != "registers")
    tolerant = theme == "ordering" or (not csmith and rng.random() < (0.6 if theme == "integers" else 0.4))
    if theme == "virtual":
        options += [f"--hone-virtual={VIRTUAL_MODES[round_number % len(VIRTUAL_MODES)]}", "--hone-arena=8"]
    fills_blocks = counts_registers and theme not in ("registers", "csmith")
    # Only code for the emulator's own architecture has registers there. Arithmetic on bfloat16 came with sm_80.
    archs = [90] if theme == "registers" or fills_blocks else [80, 86, 90] + [75] * (theme != "assembly")
    return Batch(
        theme,
        rng.choice(archs),
        [] if csmith else rng.choice(numerics),
        options,
        [] if csmith else draw_recipes(number, theme),
        tolerant,
        fills_blocks,
        specializes_all=not csmith and rng.random() < (0.6 if theme == "tables" else 0.25),
    )
