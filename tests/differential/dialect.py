"""Source whose meaning rests on the compiler being nvcc, with g++ for the host."""

from .marks import part
from .sections import Sections
from .statements import Statements

#: Clang refuses the macro and the template for a pointer.
DECLARATIONS = """#define IS_POSITIVE(value) ((value) > 0)
template <class T> __device__ int asInt(T value) { return (int)value; }
struct Counter { unsigned value; __device__ Counter(unsigned start = 7) : value(start) {} };
static unsigned pair(unsigned a, unsigned b) { return a * 3 + b; }
"""
TRAITS = ["std::is_default_constructible_v<Counter>", "std::is_convertible_v<unsigned, Counter>"]
#: Libraries ask these.
CONDITIONS = [
    "defined(__clang__) && defined(__CUDA__)",
    "defined(__CUDACC__) && !defined(__NVCC__)",
    "defined(__OPTIMIZE__)",
    "defined(__x86_64__) && defined(__SIZEOF_INT128__)",
    "__BIGGEST_ALIGNMENT__ == 16",
]


def with_pointer(use: str, value: int) -> str:
    """g++ refuses that use, so it gets the value."""
    return part(f" +\n#ifdef __CUDACC__\n{use}\n#else\n{value}\n#endif\n")


def statement(g: Statements) -> str:
    return g.pick(
        lambda: f"x += IS_POSITIVE(int({g.word(1)})){with_pointer('IS_POSITIVE(out)', 1)};",
        f"y += asInt(-7.5f - (x & 7)){with_pointer('(asInt(out) & 3)', 0)};",
        f"x += {g.pick(*TRAITS)};",
        f"{{\n#if {g.pick(*CONDITIONS)}\nx += 3;\n#endif\n}}",
    )


def add_dialect(g: Statements, sections: Sections) -> None:
    sections.declarations += DECLARATIONS + part(f"constexpr bool asked = {g.pick(*TRAITS)};\n") * g.chance(0.5)
    arguments = "world.random(), world.random()"
    sections.changes.append(lambda: f"world.note({g.pick(f'pair({arguments})', f'dim3({arguments}).x')});")
    g.extras.append(lambda: statement(g))
