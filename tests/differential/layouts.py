"""A random struct, which the host fills and the kernel reads, as a parameter and from constant memory."""

from .marks import part
from .sections import Sections
from .statements import Statements

INTEGERS = ["char", "unsigned char", "short", "int", "unsigned", "long", "wchar_t", "int_fast16_t"]
#: Members that only take room.
FILLERS = ["long double {};", "std::max_align_t {};", "struct {{}} {};", "void *{};", "long : 0;", "int : 5;"]


class Layouts:
    def __init__(self, g: Statements) -> None:
        self.g = g
        self.text = ""

    def member(self, depth: int) -> tuple[str, list[str]]:
        """Returns its declaration, and the paths of the numbers in it."""
        g = self.g
        name, integer = g.fresh(), g.pick(*INTEGERS)
        if depth and g.chance(0.2):
            kind, paths = self.struct(depth - 1)
            return f"{kind} {name};", [f"{name}.{path}" for path in paths]
        alignment = g.pick("8", "16", "32", "std::max_align_t")
        return g.rng.choice(
            [
                *[(f"{g.pick(integer, integer, 'bool', 'float', 'double', '__int128')} {name};", [name])] * 4,
                *[(f"{integer} {name} : {g.rng.randint(2, 7)};", [name])] * 2,
                (f"unsigned long {name} : {g.rng.randint(20, 50)};", [name]),
                (f"{integer} {name}[3];", [f"{name}[0]", f"{name}[2]"]),
                (f"alignas({alignment}) {integer} {name};", [name]),
                (f"union {{ {integer} {name}; {g.pick('double', 'char', 'long double')} {name}other; }};", [name]),
                (g.pick(*FILLERS).format(name), []),
            ]
        )

    def struct(self, depth: int) -> tuple[str, list[str]]:
        g = self.g
        base, paths = self.struct(depth - 1) if depth and g.chance(0.25) else ("", [])
        name, last = f"Struct{g.fresh()}", g.fresh()
        members = [self.member(depth) for _ in range(g.rng.randint(1, 4))]
        body = " ".join(declaration for declaration, _ in members)
        attribute = g.pick(*[""] * 8, "__attribute__((aligned)) ", "__attribute__((packed)) " * (not base))
        self.text += f"struct {attribute}{name}{f' : {base}' * bool(base)} {{ {body} char {last}; }};\n"
        return name, [*paths, *(path for _, inner in members for path in inner), last]


def add_layouts(g: Statements, sections: Sections) -> None:
    layouts = Layouts(g)
    kind, paths = layouts.struct(2)

    def total(value: str) -> str:
        return "0u" + "".join(part(f" + {2 * n + 3}u * unsigned({value}.{path})") for n, path in enumerate(paths))

    def fill(path: str) -> str:
        return f"layout.{path} = world.random() % 200;"

    def statement() -> str:
        value, path = g.pick("layout", "layout", "stored"), g.pick(*paths)
        return g.pick(
            f"x = x * 3 + unsigned({value}.{path});",
            f"y += weigh({value});",
            f"for (int r = 0; r < (int({value}.{path}) & 3); ++r) x += source[i + r];",
            f"x += sizeof({kind}) * 64 + alignof({kind});",
            lambda: f"{{ {kind} copy = {g.condition()} ? layout : stored; copy.{path} = x & 127; y += weigh(copy); }}",
        )

    sections.declarations += (
        f"{layouts.text}__constant__ {kind} stored;\n"
        f"__device__ {g.pick('', '', 'NOINLINE ')}unsigned weigh(const {kind} &value) {{ return {total('value')}; }}\n"
    )
    sections.parameters[f"{g.pick('', 'const __grid_constant__ ')}{kind} layout"] = "layout"
    sections.setup += f"{kind} layout{{}}; {' '.join(part(fill(path)) for path in paths)} WRITE(stored, &layout);\n"
    sections.changes.append(lambda: fill(g.pick(*paths)))
    g.extras.append(statement)
