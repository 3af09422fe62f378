"""Makes kernels of Csmith's programs, which are random C++ without undefined behaviour.

Their global variables become __device__ variables, or members of an object that each thread has in its own local,
shared or global memory. An argument disturbs their first values, so that a compiler cannot work the program out."""

import random
import re
import subprocess
import tempfile
from collections import deque
from graphlib import TopologicalSorter

from .marks import part, plain

#: A GPU faults on a pointer to a packed member.
OPTIONS = "--lang-cpp --cpp11 --concise --no-argc --no-packed-struct --no-hash-value-printf --max-array-dim 2"
LIMITS = {"funcs": (2, 5), "block-depth": (2, 4), "expr-complexity": (4, 10), "array-len-per-dim": (3, 6)}
#: Many programs do next to nothing, and the largest cost the most for what they show.
SIZES = range(6000, 40000)

PROGRAM = """
{types}
{opening}
{variables}
{functions}
__device__ unsigned checksum(unsigned salt) {{
{disturbances}func_1();
uint64_t hash = 0;
int i, j;
{sums}return hash ^ hash >> 32;
}}
{closing}
__global__ void kernel(unsigned *out, unsigned seed) {{
ON_DEVICE(hone::specialize(seed);)
{instance}
out[threadIdx.x] = {owner}checksum({salt});
}}

void run(const char *name) {{
World world(name, 1, false, 1, 2);
LAUNCH(kernel, 1, {threads}, nullptr, world.v.out, {seed}u);
world.print(0);
}}
"""
IN_ROOM = "long room[threads][sizeof(State) / 8 + 1];\nState &state = *new (room[threadIdx.x]) State;"
INSTANCES = ["State state;", "State state;", f"__shared__ {IN_ROOM}", f"static __device__ {IN_ROOM}"]


def generate(rng: random.Random) -> str:
    while True:
        limits = [word for name, span in LIMITS.items() for word in (f"--max-{name}", str(rng.randint(*span)))]
        command = ["csmith", "--seed", str(rng.getrandbits(31))]
        # Csmith leaves a file in its folder.
        with tempfile.TemporaryDirectory() as folder:
            text = subprocess.check_output([*command, *OPTIONS.split(), *limits], cwd=folder, text=True)
        if len(text) in SIZES:
            return text


def with_marked_calls(line: str) -> str:
    """Checked arithmetic takes any number."""
    start = line.find("(safe_")
    if start < 0:
        return line
    end, depth = start + 1, 1
    while depth:
        depth += {"(": 1, ")": -1}.get(line[end], 0)
        end += 1
    return line[:start] + part("(" + with_marked_calls(line[start + 1 : end]), "(1)") + with_marked_calls(line[end:])


def statement(lines: deque[str]) -> str:
    """Takes one statement off the lines. A program that needs it to be defined traps on the host when it is cut."""
    line = lines.popleft()
    if line == "{":
        text = ""
        while lines[0] != "}":
            text += statement(lines)
        return f"{{\n{text}{lines.popleft()}\n"
    if line.startswith(("for (", "if (")):
        text = f"{with_marked_calls(line)}\n{statement(lines)}"
        if lines and lines[0] == "else":
            text += f"{lines.popleft()}\n{statement(lines)}"
        # Loops over i and j initialise arrays.
        if re.match(r"for \([ij] =", line):
            return text
        return part(text, "".join(f"{label};\n" for label in re.findall(r"^lbl_\d+:", text, re.MULTILINE)) or ";")
    if re.match(r"(const|volatile|struct|union|u?int\w*|return) |lbl_|l_\d+(\[[ij]\])+ = ", line):
        return line + "\n"
    return part(with_marked_calls(line) + "\n", ";")


def make_program(number: int) -> str:
    """With marks for shrinking."""
    rng = random.Random(f"csmith {number}")
    text = generate(rng)
    in_object = rng.random() < 0.7
    types = "\n".join(re.findall(r"^(?:struct|union) \w+ \{.*?^\};", text, re.MULTILINE | re.DOTALL))
    variables = re.findall(r"^static (.*\bg_\d+.* = .*;)", text, re.MULTILINE)
    definitions = re.findall(r"^static ([^\n]*\bfunc_\d+\([^\n]*\))\n(\{.*?^\})", text, re.MULTILINE | re.DOTALL)
    bodies = {header: statement(deque(map(str.strip, body.splitlines()))) for header, body in definitions}
    callees = {h: [other for other in bodies if re.findall(r"func_\d+\(", other)[0] in bodies[h]] for h in bodies}
    # With callees first there are no prototypes, which a struct could not hold.
    order = TopologicalSorter(callees).static_order()
    functions = [f"__device__ {'NOINLINE ' * (rng.random() < 0.2)}{header}\n{bodies[header]}" for header in order]
    numbers = re.findall(r"^static u?int\d+_t (g_\d+) =", text, re.MULTILINE)

    sums = text[text.index("func_1();", text.index("int main")) + len("func_1();") : text.index("platform_main_end")]
    sums = re.sub(r"\n\s*", "\n", sums)
    sums = re.sub(r'transparent_crc\((.*), ".*\n', lambda m: part(f"hash = hash * 1000003 + {m[1]};\n"), sums)
    return PROGRAM.format(
        types=re.sub(r"^(?=.*\boperator=)", "__device__ ", types, flags=re.MULTILINE),
        opening="struct State {" * in_object,
        variables="\n".join("__device__ " * (not in_object) + variable for variable in variables),
        functions="".join(functions),
        disturbances="".join(part(f"{name} ^= salt;\n") for name in numbers if rng.random() < 0.5),
        sums=sums,
        # A block has 48 KB of shared memory.
        closing="};\nconstexpr int threads = sizeof(State) < 12000 ? 4 : 1;" * in_object,
        instance=rng.choice(INSTANCES) * in_object,
        owner="state." * in_object,
        salt=rng.choice(["seed", "seed * threadIdx.x"]),
        threads="threads" if in_object else "1",
        seed=rng.choice([0, 1, rng.getrandbits(32)]),
    )


def without_unused(text: str) -> str:
    """Drops the declarations that shrinking has left without a use. No mark could, as each depends on the others."""
    patterns = [
        r"^(?:__device__ )?(?:const|volatile|struct|union|u?int\w*) [^\n=(]*\b([gl]_\d+)[^\n=]*(?: = [^\n]*)?;\n",
        r"^__device__ [^\n]*\b(func_\d+)\([^\n]*\)\n\{.*?^\}\n(?=__device__|$)",
        r"^(?:struct|union) ([SU]\d+) \{.*?^\};\n",
    ]
    text = plain(text)
    while unused := [
        found
        for pattern in patterns
        for found in re.finditer(pattern, text, re.MULTILINE | re.DOTALL)
        if not re.search(rf"\b{found[1]}\b", text[: found.start()] + text[found.end() :])
    ]:
        text = text.replace(unused[0][0], "")
    return text
