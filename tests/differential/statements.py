"""Statements for any kernel: assignments, branches, loops, and what threads do together."""

from dataclasses import dataclass, field, replace

from .expressions import Expressions, Maker
from .marks import part

#: The trips of a nest of loops.
MAX_TRIPS = 400


@dataclass(frozen=True)
class Place:
    """What holds where a statement stands."""

    depth: int
    #: All threads of the block come here together, and must go on so.
    together: bool = False
    may_break: bool = False
    may_return: bool = False
    trips: int = 1

    def apart(self) -> "Place":
        return replace(self, together=False, may_break=False, may_return=False) if self.together else self


@dataclass
class Statements(Expressions):
    #: The threads work together somewhere, so `s` must stay the same for all.
    collective: bool = False
    #: The pointers are __restrict__.
    restricted: bool = False
    #: No calls, atomics or inline PTX, which keep most forms from being made.
    tame: bool = False
    #: The statements of the program's features, and how likely each statement is to be one.
    extras: list[Maker] = field(default_factory=list)
    extra_weight: float = 0.3
    #: Those for which all threads must be together.
    exchanges: list[Maker] = field(default_factory=list)
    names: int = 0

    def fresh(self) -> str:
        self.names += 1
        return f"k{self.names}"

    def block(self, place: Place, most: int = 3) -> str:
        return "{\n" + "".join(self.statement(place) for _ in range(self.rng.randint(1, most))) + "}"

    def statement(self, place: Place) -> str:
        if place.depth and self.chance(0.25):
            text = self.loop(place)
        elif place.depth and self.chance(0.2):
            text = self.branch(replace(place, depth=place.depth - 1))
        elif place.together and self.chance(0.4):
            text = self.pick(self.exchange, *self.exchanges)
        elif self.extras and place.trips <= 64 and self.chance(self.extra_weight):
            text = self.pick(*self.extras)
        elif (place.may_break or place.may_return) and self.chance(0.05 if self.tame else 0.12):
            ways = ["break;", "continue;"] * place.may_break + ["{ out[i] += x; return; }"] * place.may_return
            text = f"if ({self.condition(place.together)}) {self.pick(*ways)}"
        elif (place.together or not self.collective) and self.chance(0.07):
            text = f"s = {self.small()};"
        else:
            text = self.assignment() if self.tame or self.chance(0.8) else self.rare_assignment()
        return part(text + "\n")

    def assignment(self) -> str:
        return self.pick(
            *[lambda: f"{self.pick('x', 'y')} = {self.pick('x', 'y')} * 33 + {self.word()};"] * 3,
            *[lambda: f"{self.pick('f', 'h')} = 0.5f * {self.pick('f', 'h')} + 0.5f * {self.real()};"] * 2,
            lambda: f"z = z * 5 + {self.long(2)};",
            lambda: f"{self.own(self.pick('out', 'out', 'out', 'in'))} {self.pick('=', '+=')} {self.word(1)};",
            lambda: f"{self.own('outReal')} = {self.real(1)};",
            lambda: f"stack[{self.pick(self.small(1), self.small(0), 'x')} & 3] += {self.word(1)};",
        )

    def rare_assignment(self) -> str:
        pointer = self.pick("stack + 1", "out + i", "own + t", "(x & 1 ? stack : out + i)")
        return self.pick(
            lambda: f"atomicAdd({self.pick('totals + (y & 3)', 'totals', '&variable')}, {self.word(1)});",
            lambda: f"atomicXor(totals + 4, {self.word(1)});",
            *[lambda: f"ON_DEVICE(raw[i] = {self.wild()};)"] * 2,
            lambda: f"y += stir({pointer}, {self.word(1)});",
            lambda: f"{{ const Pair pair = swapped(Pair{{x, {self.word(1)}}}); x = pair.a; y += pair.b; }}",
            "{ Quad quad = quads[i]; quad.b += x; x ^= quad.d; quads[i] = quad; }",
            "{ unsigned four[4]; __builtin_memcpy(four, wideIn + 4 * i, 16); four[1] += x; "
            "__builtin_memcpy(wideOut + 4 * i, four, 16); }",
            "for (int j = 0; j < 4; ++j) wideOut[4 * i + j] = wideIn[4 * i + 3 - j] + x;",
            "all.seed += x; y ^= all.seed;" if self.collective else "all.extents[x % 3] = all.extents[y % 3];",
        )

    def branch(self, place: Place) -> str:
        together = place.together and self.chance(0.6)
        inner = place if together else place.apart()
        if self.chance(0.2):
            inner = replace(inner, may_break=False)
            selector = self.small() if together else self.pick(self.small(), self.word(1))
            cases = [f"case {n}: {self.block(inner, 1)} {self.pick('break;', 'break;', '')}\n" for n in range(3)]
            return f"switch ({selector} & 3) {{\n{''.join(map(part, cases))}}}"
        return f"if ({self.condition(together)}) {self.block(inner)}" + part(f" else {self.block(inner, 2)}")

    def loop(self, place: Place) -> str:
        k, kind = self.fresh(), self.pick("int", "int", "int", "unsigned", "size_t", "long")
        count = self.rng.randint(2, 9)
        # Each has its most trips, whether the counter is below n, and whether all threads take the same trips.
        headers = [
            *[(f"{kind} {k} = 0; {k} < n; ++{k}", 40, True, True)] * 3,
            (f"int {k} = n - 1; {k} >= 0; --{k}", 40, True, True),
            (f"{kind} {k} = m / 8; {k} < n; {k} += {self.pick('2', '3', 'm + 1')}", 40, True, True),
            (f"{kind} {k} = i % 5; {k} < n; {k} += 3", 14, True, False),
            (f"{kind} {k} = blockIdx.x; {k} < n; {k} += gridDim.x", 40, True, True),
            (f"{kind} {k} = 0; {k} < {count}; ++{k}", count, False, True),
            (f"{kind} {k} = 0, end = all.extents[{count % 3}]; {k} != end; ++{k}", 7, False, True),
            (f"int {k} = 0, end = {self.small()} & 7; {k} < end; ++{k}", 7, False, True),
            (f"int {k} = x & 3; {k} > 0; --{k}", 3, False, False),
        ]
        over_tables = [
            (f"int {k} = {self.small(1)} / 2; {k} < 32 && {self.entry(k)}; ++{k}", 12, False, True),
            (f"int {k} = 0; {k} < 12; {k} += 1 + {self.entry(k)} / 3", 12, False, True),
            (f"int {k} = 0; {k} <= {self.entry('1')}; ++{k}", 8, False, True),
        ]
        if self.chance(self.tables * 1.3):
            headers = over_tables
        fitting = [header for header in headers if header[1] * place.trips <= MAX_TRIPS]
        if not fitting:
            return self.assignment()
        header, trips, below_n, together = self.rng.choice(fitting)
        inner = replace(
            place if together else place.apart(), depth=place.depth - 1, may_break=True, trips=place.trips * trips
        )
        self.counters.append(k)
        self.below_n += [k] * below_n
        body = self.block(inner)
        self.counters.pop()
        self.below_n = [counter for counter in self.below_n if counter != k]
        pragma = self.pick(*[""] * 8, "unroll", "unroll 1", "unroll 3")
        return (part(f'_Pragma("{pragma}") ') if pragma else "") + f"for ({header}) {body}"

    def exchange(self) -> str:
        """Each leaves no access behind that a later statement could race with."""
        partner = self.pick("threads - 1 - t", "t ^ 1", lambda: f"(t + {self.small(1)}) % threads")
        row = self.pick("row", "dynamic")
        shuffle = self.pick("__shfl_xor_sync", "__shfl_sync", "__shfl_down_sync", "__shfl_up_sync")
        through_memory = (
            f"{{ out[i] += x; __syncthreads(); y += {self.pick('in', 'out')}[i - t + ({partner})]; __syncthreads(); }}"
        )
        return self.pick(
            *[f"{{ {row}[t] = {self.word(1)}; __syncthreads(); x += {row}[{partner}]; __syncthreads(); }}"] * 2,
            f"{{ {row}[t] = x; __syncwarp(); y += {row}[t ^ 5]; __syncthreads(); }}",
            f"{{ {row}[t] = y; for (int half = 16; half; half /= 2) {{ __syncthreads(); "
            f"if (t < half) {row}[t] += {row}[t + half]; }} __syncthreads(); x += {row}[0]; __syncthreads(); }}",
            *[lambda: f"x += {shuffle}(~0u, y + {self.word(1)}, {self.small(1)} & 31);"] * 2,
            lambda: f"y += {self.pick('__ballot_sync', '__any_sync', '__all_sync')}(~0u, {self.condition()});",
            lambda: f"y += __match_any_sync(~0u, {self.word(1)} & 3);",
            lambda: f"x += __syncthreads_count({self.condition()});",
            "if (t / 32 % 2 == m % 2) x += __shfl_xor_sync(~0u, y, 1);",
            *[through_memory] * (3 * (not self.restricted)),
        )
