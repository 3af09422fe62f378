"""A hierarchy of classes, the kernels that make and delete its objects, and statements that call them.

Each thread has an object of its own, which it may change or replace. The last few are shared, and only read."""

from .marks import part
from .sections import Sections
from .statements import Statements

BASES = """
struct Record {{ unsigned best, hits; }};
struct Base {{
  unsigned key, weight;
  __device__ Base(unsigned key) : key(key), weight(key * 7 + 1) {{ {0} }}
  __device__ virtual ~Base() {{}}
  __device__ virtual unsigned value(unsigned x) const {{ return x + key; }}
  __device__ virtual void update(unsigned x) {{ weight += x; }}
  __device__ virtual bool visit(unsigned x, Record &record) const {{ ++record.hits; return value(x) & 1; }}
}};
struct Side {{
  unsigned tag = 9;
  __device__ virtual unsigned other(unsigned x) const {{ return x ^ tag; }}
}};
struct Twin : Base {{
  __device__ Twin(unsigned key) : Base(key) {{}}
  __device__ unsigned value(unsigned x) const override {{ return x - key; }}
}};
struct Group : Base {{
  Base *const *members;
  __device__ Group(unsigned key, Base *const *members) : Base(key), members(members) {{}}
  __device__ bool visit(unsigned x, Record &record) const override {{
    bool any = false;
    for (unsigned member = 0; member <= key % 3; ++member) {{
      Record inner = record;
      if (members[member]->visit(x + member, inner)) any = true, record = inner;
    }}
    return any;
  }}
}};
"""

MAKERS = """
__global__ void makeAll(Base **objects, unsigned seed) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, key = (i * 2654435761u + seed) >> 9;
  // A group's members come before it.
  if (i >= columns + 5 || (i < columns && key % 11 == 0))
    objects[i] = new Group(key, objects + columns + (i == columns + 7 ? 4 : 1));
  else
    objects[i] = make(seed & 1 ? key : i / 32, key);
}
__global__ void deleteAll(Base **objects) { delete objects[blockIdx.x * blockDim.x + threadIdx.x]; }
"""

#: They change the class of an object.
COPIES_OF_BYTES = [
    "__builtin_memcpy((void *)objects[i], &twin, sizeof twin);",
    "for (size_t r = 0; r < sizeof twin; ++r) ((char *)objects[i])[r] = ((const char *)&twin)[r];",
    "struct Words { long word[2]; }; *(Words *)objects[i] = *(const Words *)&twin;",
]


def formula(g: Statements, names: list[str], depth: int = 2) -> str:
    if depth == 0:
        return g.pick(*names, f"{g.rng.randrange(1, 99)}u")
    return part(f"({formula(g, names, depth - 1)} {g.pick(*'+-*^')} {formula(g, names, depth - 1)})", "x")


class Classes:
    def __init__(self, g: Statements) -> None:
        self.g = g
        self.names: list[str] = []
        self.with_side: list[str] = []
        self.text = BASES.format(part("weight += value(3);") * g.chance(0.3))
        for _ in range(g.rng.randint(1, 5)):
            self.derive()
        cases = "".join(f"case {n}: return new {name}(key);\n" for n, name in enumerate(self.names))
        self.text += (
            f"__device__ Base *make(unsigned kind, unsigned key) {{\nswitch (kind % {len(self.names) + 1}) {{\n"
            f"{cases}}}\nreturn new Base(key);\n}}{MAKERS}"
        )

    def derive(self) -> None:
        g, name = self.g, f"Class{len(self.names)}"
        parent = g.pick("Base", "Base", *self.names)
        sided = parent not in self.with_side and g.chance(0.3)
        own, size = name.lower(), g.rng.choice([1, 1, 3, 20, 70])
        values = ["x", "key", "weight", "key", f"{own}[0]", f"{own}[x % {size}]"]
        methods = [
            f"unsigned value(unsigned x) const override {{ return {formula(g, values)}"
            f"{part(f' + {parent}::value(x)') * g.chance(0.3)}; }}",
            f"void update(unsigned x) override {{ {g.pick('weight', 'key', f'{own}[0]')} = {formula(g, values)}"
            f"{part(' + value(x)') * g.chance(0.4)}; }}",
            f"bool visit(unsigned x, Record &record) const override {{ const unsigned found = {formula(g, values)}; "
            "if (found % 3 == 0) return false; record.best = found; ++record.hits; return true; }",
        ]
        methods = [method for method in methods if g.chance(0.8)]
        methods += [f"unsigned other(unsigned x) const override {{ return {formula(g, values)} + tag; }}"] * sided
        bases = g.pick(f"Side, {parent}", f"{parent}, Side") if sided else parent
        self.text += (
            f"struct {name} : {bases} {{\nunsigned {own}[{size}];\n"
            f"__device__ {name}(unsigned key) : {parent}(key) {{ for (unsigned &n : {own}) n = key++; }}\n"
            + "".join(part(f"__device__ {'NOINLINE ' * g.chance(0.1)}{method}\n") for method in methods)
            + "};\n"
        )
        self.names.append(name)
        self.with_side += [name] * (sided or parent in self.with_side)

    def any_object(self) -> str:
        g = self.g
        return g.pick("objects[i]", "objects[i]", lambda: f"objects[columns + ({g.pick(g.small(1), 'x', 'm')} & 7)]")

    def statement(self) -> str:
        g = self.g
        first, second = g.pick(*self.names), g.pick("Base", *self.names)
        sides = [
            f"{{ {name} local(y); Side plain; const Side *side = x & 1 ? &local : &plain; x += side->other(y); }}"
            for name in self.with_side[:1]
        ]
        # A cast to a class with two bases may move the pointer.
        guess = "Twin" if first in self.with_side else first
        tolerated = [
            # Device code has no dynamic_cast, so programs cast first and ask afterwards.
            lambda: f"x += static_cast<const {guess} *>({self.any_object()})->value(y);",
            lambda: "if (i % 4 == 1) { delete objects[i]; objects[i] = new Base(x); const Twin twin(y); "
            f"{g.pick(*COPIES_OF_BYTES)} }}",
        ]
        return g.pick(
            *tolerated * g.tolerant,
            *[lambda: f"x += {self.any_object()}->value({g.word(1)});"] * 3,
            lambda: f"objects[i]->update({g.word(1)});",
            lambda: f"{{ Record record = {{x, 0}}; if ({self.any_object()}->visit({g.word(1)}, record)) "
            "y += record.best; x += record.hits; }",
            lambda: f"{{ const Base *object = {self.any_object()}; "
            "for (int r = 0; r < n; ++r) x = object->value(x + r); }",
            "{ Base *object = objects[i]; for (int r = 0; r < m % 5; ++r) "
            "{ out[i] += object->value(x); object->update(r); } }",
            lambda: f"if (i % 4 == 0) {{ delete objects[i]; objects[i] = make({g.word(1)}, x); }}",
            f"{{ {first} one(x); {second} two(y); Base *object = x & 2 ? static_cast<Base *>(&one) : &two; "
            "object->update(y); x += object->value(y); }",
            f"{{ alignas(16) char room[sizeof({first}) + sizeof({second})]; Base *object = new (room) {first}(x); "
            f"x += object->value(y); if (y & 1) {{ object->~Base(); object = new (room) {second}(y); }} "
            "y += object->value(x); }",
            lambda: "{ unsigned (Base::*method)(unsigned) const = &Base::value; "
            f"x += ({self.any_object()}->*method)(y); }}",
            *sides,
        )


def add_classes(g: Statements, sections: Sections) -> None:
    def launch(kernel: str, more: str) -> str:
        # A captured launch gets no variant, which would cost as much as the main kernel's.
        stream = f"device::beginLaunch(Route::{'graph' if g.chance(0.85) else 'plain'}, nullptr, 0)"
        arguments = f"reinterpret_cast<Base **>(v.objects){more}"
        return f"LAUNCH({kernel}, (columns + sharedObjects) / 8, 8, {stream}, {arguments}); device::endLaunch();\n"

    classes = Classes(g)
    sections.declarations += classes.text
    sections.setup += launch("makeAll", ", v.seed")
    sections.cleanup += launch("deleteAll", "")
    g.extras.append(classes.statement)
