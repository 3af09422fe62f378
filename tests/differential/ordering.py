"""Threads that talk through global memory, whose accesses must stay behind the barriers and waits that order them.

With __restrict__ or __ldg the language does not promise that, so all of this is for tolerant programs."""

from .marks import part
from .sections import Sections
from .statements import Statements


def rounds(g: Statements, k: str) -> str:
    return g.pick(
        f"for (int {k} = 0; {k} < n % 8; ++{k})",
        f"for (int {k} = 1; {k} < n; {k} *= 2)",
        f"for (int {k} = 0; {k} < 3; ++{k})",
        f"for (int {k} = 0; {k}++ < m % 4;)",
    )


def in_place(g: Statements) -> str:
    """Each round reads a neighbour's element, and then changes the thread's own."""
    k, in_warp = g.fresh(), g.chance(0.4)
    barrier = "__syncwarp();" if in_warp else g.pick("__syncthreads();", "x += __syncthreads_count(x & 1);")
    partners = ["t ^ 1", "t & ~31", f"t ^ {k} % 32"] + ["0", "threads - 1 - t", f"max(t - {k}, 0)"] * (not in_warp)
    buffer, update = g.pick("out", "out", "in"), g.pick("+= other", "^= other + 1", "= x += other")
    element = f"{buffer}[i - t + ({g.pick(*partners)})]"
    read = g.pick(element, element, f"__ldg(&{element})")
    return (
        f"{{ __syncthreads(); {rounds(g, k)} {{ const unsigned other = {read}; {barrier} "
        f"{buffer}[i] {update}; {barrier} }} __syncthreads(); }}"
    )


def mailbox(g: Statements) -> str:
    """One thread publishes in each round, and all read."""
    k, box = g.fresh(), g.pick("spare + (i - t)", "out + (i - t)")
    read = f"{g.pick('__ldg', '__ldg', '*')}({g.pick('', 'all.') * (not g.restricted)}{box})"
    return (
        f"{{ __syncthreads(); {rounds(g, k)} {{ if (t == {g.pick('0', 'threads - 1')}) *({box}) = y + {k}; "
        f"{part('__threadfence(); ')}__syncthreads(); x += {read}; __syncthreads(); }} }}"
    )


def wait(g: Statements) -> str:
    """A loop waits for the last thread in its first trip, and only then reads."""
    k = g.fresh()
    return (
        "{ volatile unsigned *ready = row; if (t == 0) *ready = 0; __syncthreads(); "
        "if (t == threads - 1) { spare[i] = x; __threadfence(); *ready = 1; } "
        f"for (int {k} = 0; {k} < n % 8; ++{k}) {{ if ({k} == 0) while (!*ready) __nanosleep(20); "
        f"y += {g.pick('__ldg', '*')}(spare + (i - t + threads - 1)); }} __syncthreads(); }}"
    )


def in_turn(g: Statements) -> str:
    """Neighbouring lanes change one word one after the other, with no barrier, as code from before Volta does."""
    k, group = g.fresh(), g.pick("4", "2", "1 << n % 4", "2 << m % 3")
    word = g.pick("out[i - place]", "spare[i - place]")
    return (
        f"{{ const int group = {group}, place = t % group; __syncthreads(); "
        + part(f"if (place == 0) {word} = x; ON_HOST(__syncwarp();) ")
        + f"for (int {k} = 1; {k} < group; ++{k}) {{ if (place == {k}) {word} = {word} * 3 + y; "
        "ON_HOST(__syncwarp();) } __syncthreads(); }"
    )


def add_ordering(g: Statements, _: Sections) -> None:
    g.exchanges.append(lambda: g.rng.choice([in_place, in_place, in_place, mailbox, mailbox, wait, in_turn])(g))
