"""A program is one kernel with its launches."""

import random
from collections.abc import Callable
from functools import partial

from . import launches
from .batches import Batch
from .classes import add_classes
from .dialect import add_dialect
from .halves import add_halves
from .indexing import add_indexing
from .inline_ptx import add_inline_ptx
from .integers import add_integers
from .lambdas import add_lambdas
from .layouts import add_layouts
from .long_loops import long_loops
from .marks import part
from .ordering import add_ordering
from .pointers import add_pointers, probe
from .queries import add_queries
from .queues import add_queues
from .register_pressure import heavy_branch, loop_of_groups
from .sections import Sections
from .statements import Place, Statements
from .tolerated import add_tolerated

Feature = Callable[[Statements, Sections], None]

#: The members of `Arguments` that a kernel uses by their own names.
MEMBERS = {
    **dict.fromkeys(["in", "out", "wideIn", "wideOut", "totals", "spare"], "unsigned *"),
    **dict.fromkeys(["inReal", "outReal", "raw"], "float *"),
    **dict.fromkeys(["maybe", "source"], "const unsigned *"),
    **dict.fromkeys(["n", "m", "count", "size", "divisor", "limit"], "int "),
    **dict.fromkeys(["scale", "wild"], "float "),
    "quads": "Quad *",
    "edge": "const float *",
    "text": "const Letter *",
    "table": "const int *",
    "links": "const int *const *",
    "patterns": "const signed char *",
    "objects": "Base **",
    "tags": "const void **",
    "flags": "const Flag *",
    "distance": "long ",
    "tiny": "signed char ",
    "brief": "unsigned short ",
    "seed": "unsigned ",
    "big": "unsigned long long ",
}

#: How likely a theme's programs are to have threads that work together, and to be `Statements.tame`.
COLLECTIVE = {
    "collective": 1,
    "ordering": 1,
    "tables": 0.2,
    "schedules": 0.45,
    "queues": 0.5,
    "registers": 0,
    "lanes": 0,
}
TAME = {"loops": 0.9, "schedules": 0.85, "registers": 0.85, "tables": 0.7, "ordering": 0.6, "lanes": 0.9, "queues": 1}

PROGRAM = """
using Letter = {letter};
__constant__ int constants[tableSize];
__device__ int globals[tableSize];
__device__ unsigned variable;
struct Pair {{ unsigned a, b; }};
struct Base;
{declarations}
__global__ void {bounds}kernel({parameters}) {{
{members}
__shared__ unsigned row[256], own[256];
DYNAMIC_SHARED(dynamic);
const int threads = blockDim.x * blockDim.y * blockDim.z;
const int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
const {index} i = {index}((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * threads + t;
unsigned x = i * 2654435761u, y = x >> 9, stack[4] = {{1, 2, 3, 4}};
unsigned long long z = i;
float f = (x >> 26) / 64.0f, h = 0.75f;
int s = 1;
{body}
out[i + columns * 4] += x + 3 * y{rest};
{reals}}}

void run(const char *name) {{
World world(name, {seed}u, {pooled}, sizeof(Letter), {letters});
Arguments &v = world.v;
WRITE(constants, world.numbers());
WRITE(globals, world.numbers());
{setup}dim3 grid, block;
const auto launch = [&](dim3 grid, dim3 block) {{
  if (!world.prepare()) return;
  CUstream_st *stream = world.begin();
  LAUNCH(kernel, grid, block, stream, {arguments});
  world.end();
  unsigned sum = 0;
  READ(&sum, variable);
  world.print(sum);
}};
{launches}}}
"""


def helpers(g: Statements) -> str:
    inlining = partial(g.pick, "NOINLINE ", "NOINLINE ", "", "__forceinline__ ")
    return (
        f"__device__ {inlining()}unsigned stir(unsigned *p, unsigned x) {{ *p = *p * 3 + x; return *p >> 3; }}\n"
        # A struct by value in a call that stays makes the whole file use long pointers.
        f"__device__ {'NOINLINE ' * g.chance(0.03)}Pair swapped(Pair p) {{ return {{p.b, p.a + 1}}; }}\n"
    )


def hints(g: Statements, theme: str) -> str:
    chances = {
        "hone::specializeData(table);": 0.7 if theme == "tables" else 0.05,
        "hone::neverSpecialize(n);": 0.7 if theme in ("loops", "registers") else 0.1,
        "hone::specialize(seed);": 0.05,
    }
    return "".join(part(f"ON_DEVICE({hint})\n") for hint, chance in chances.items() if g.chance(chance))


def choose_features(g: Statements, theme: str) -> list[Feature]:
    """A theme makes its own features likely. Most may also turn up in any other, so that they meet."""
    rare = 0.06 * (not g.tame)
    chances: dict[Feature, float] = {
        add_classes: theme == "virtual",
        add_queries: theme == "tables",
        add_integers: 1 if theme == "integers" else 0.15,
        add_tolerated: (0.8 if theme == "integers" else 0.2) * g.tolerant,
        add_pointers: 1 if theme == "pointers" else rare,
        add_ordering: g.collective and g.tolerant and theme not in ("schedules", "queues"),
        add_inline_ptx: 0.7 if theme == "assembly" else 2 * rare,
        add_halves: 0.5 * (theme == "assembly"),
        add_lambdas: 0.5 if theme == "language" else rare,
        add_layouts: 0.6 if theme == "language" else rare,
        add_dialect: 0.3 * (theme == "language"),
    }
    own: dict[str, list[Feature]] = {"schedules": [add_indexing], "queues": [add_queues]}
    return [feature for feature, chance in chances.items() if g.chance(chance)] + own.get(theme, [])


def body(g: Statements, theme: str) -> str:
    place = Place(depth=3 if theme in ("mixed", "loops") else 2, together=g.collective, may_return=True)
    text = part("if (int(i) >= count) return;\n") * (not g.collective and g.chance(0.4))
    if theme == "registers":
        return text + (heavy_branch if g.chance(0.65) else loop_of_groups)(g, place)
    if theme == "lanes":
        return text + long_loops(g, place)
    special = g.exchanges or g.extras
    first = g.pick(*special) if special and g.chance(0.3 if theme == "loops" else 0.6) else g.loop(place)
    return text + part(first + "\n") + "".join(g.statement(place) for _ in range(g.rng.randint(1, 3)))


def make_program(number: int, batch: Batch) -> str:
    """With marks for shrinking."""
    rng, theme = random.Random(number), batch.theme
    tables = {"tables": 0.55, "loops": 0.03, "schedules": 0.03, "registers": 0.03, "lanes": 0.03}.get(theme, 0.12)
    g = Statements(rng, batch.exact, batch.tolerant, tables)
    g.collective = g.chance(COLLECTIVE.get(theme, 0.08))
    g.tame = g.chance(TAME.get(theme, 0.2))
    g.restricted = restricted = g.chance(0.6 if theme == "ordering" else 0.15)
    g.masks_table = solo = not g.collective and not restricted and theme != "registers" and g.chance(0.15)
    g.extra_weight = {"tables": 0.08, "mixed": 0.25, "loops": 0.15, "registers": 0.15}.get(theme, 0.55)
    fills_block = batch.fills_blocks and not g.collective

    sections = Sections(helpers(g), prologue="if (t >= 256) return;\n" * fills_block + hints(g, theme))
    features = choose_features(g, theme)
    sections.prologue += "own[t] = 1;\n" * (not g.tame or add_pointers in features or add_inline_ptx in features)
    for add in features:
        add(g, sections)

    code = body(g, theme)
    direct = [name for name in MEMBERS if g.chance(0.5) or (restricted and "*" in MEMBERS[name])]
    restrict = "__restrict__ " * restricted
    parameters = {
        "Arguments all": "v",
        **{MEMBERS[name] + restrict * ("*" in MEMBERS[name]) + name: f"({MEMBERS[name]})v.{name}" for name in direct},
        **sections.parameters,
    }
    shapes = launches.SHAPES + launches.PARTIAL_WARPS * (not g.collective)
    shapes = launches.LARGE_BLOCKS if theme == "registers" else shapes
    shapes = launches.ROOMY + launches.ODD * (not g.collective) if theme == "schedules" else shapes
    steps = launches.sequence(rng, shapes, not restricted, max(g.tables, 0.1), solo, sections.changes)
    if theme in ("mixed", "pointers") and g.chance(0.3):
        statement, launch = probe(rng, not restricted)
        code, steps = code + statement, steps + launch
    return PROGRAM.format(
        letter=g.pick("signed char", "signed char", "unsigned char", "short", "int"),
        declarations=sections.declarations,
        bounds=part("__launch_bounds__(256) ") * (not fills_block and g.chance(0.1)),
        parameters=", ".join(parameters),
        members=" ".join(f"auto {name} = ({kind})all.{name};" for name, kind in MEMBERS.items() if name not in direct),
        index=g.pick("int", "int", "unsigned", "size_t", "long"),
        body=sections.prologue + code + sections.epilogue,
        rest="".join(
            map(part, [" + s", " + unsigned(z ^ z >> 32)", " + stack[0] + 5 * stack[1] + stack[2] - stack[3]"])
        ),
        reals=part("outReal[i + columns * 4] = 0.5f * f + 0.25f * h;\n"),
        seed=rng.getrandbits(32),
        pooled=g.pick("true", "false"),
        letters=g.pick("2", "3", "9"),
        setup=sections.setup,
        arguments=", ".join(parameters.values()),
        launches=steps + part(launches.FULL_BLOCK) * fills_block + sections.cleanup,
    )
