"""Lambdas in the kernel, and lambdas that host code launches, which both sides of a compile must number alike."""

from .marks import part
from .sections import Sections
from .statements import Place, Statements

DECLARATIONS = """template <class F> __global__ void each(F f) {{ f(blockIdx.x * blockDim.x + threadIdx.x); }}
template <class F> __device__ {}unsigned twice(const F &f, unsigned x) {{ return f(f(x)); }}
template <class T> void bump(unsigned *out, T by, bool again) {{
{}LAUNCH(each, 1, 32, nullptr, [=] __device__(unsigned i) {{ out[i] += by; }});
if (again) LAUNCH(each, 1, 32, nullptr, [=] __device__(unsigned i) {{ out[i] *= 3 + by; }});
}}
"""


def on_host_only(g: Statements, chance: float) -> str:
    return part("\n#ifndef __CUDA_ARCH__\n[](unsigned) { return 1; }(0);\n#endif\n") * g.chance(chance)


def in_kernel(g: Statements) -> str:
    return g.pick(
        lambda: f"[&] {g.block(Place(depth=0, trips=65), 2)}();",
        lambda: f"x += twice([{g.pick('=', '&', '&, x', '=, &y')}](unsigned a) {{ return a * 3 + {g.word(1)}; }}, y);",
        lambda: f"{{ auto next = [state = {g.word(1)}](auto by) mutable {{ return state = state * 5 + by; }}; "
        "x += next(m); y += next(short(x)); }",
        lambda: f"{{ const auto adder = [](unsigned a) {{ return [a](unsigned b) {{ return a ^ b * 7; }}; }}; "
        f"y += adder({g.word(1)})(x); }}",
    )


def launch(g: Statements) -> str:
    kinds = [g.pick("char", "short", "int", "long", "bool", "double") for _ in range(g.rng.randint(1, 3))]
    captured = "".join(f"{kind} c{n} = world.random() % 50; " for n, kind in enumerate(kinds))
    terms = "".join(part(f" {g.pick(*'+-^')} unsigned(c{n})") for n in range(len(kinds)))
    header = f"[=] {g.pick('__device__', '__host__ __device__')}(unsigned i)"
    return g.pick(
        *[
            f"{{ {on_host_only(g, 0.3)}unsigned *out = v.out; {captured}"
            f"LAUNCH(each, 2, 32, nullptr, {header} {{ out[i] = out[i] * {g.rng.randrange(3, 99, 2)}{terms}; }}); }}"
        ]
        * 2,
        f"bump(v.out, {g.pick('5', 'short(7)', '9ul')}, {g.pick('true', 'false')});",
    )


def add_lambdas(g: Statements, sections: Sections) -> None:
    sections.declarations += DECLARATIONS.format(g.pick("", "", "NOINLINE "), on_host_only(g, 0.3))
    sections.changes.append(lambda: launch(g))
    g.extras.append(lambda: in_kernel(g))
