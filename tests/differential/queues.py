"""Threads that queue: atomics on cells and tables, counters, and columns of shared memory."""

from .sections import Sections
from .statements import Statements


def atomic(g: Statements) -> str:
    """Each part of `spare` has one operation, so that the order leaves no trace."""
    k, value = g.fresh(), g.word(1)
    index = g.pick("0", "m", "x & 63", "t & 31", "i / 32", "threadIdx.y", "source[i] % 50", "table[y & 7]")
    update = g.pick(
        f"atomicAdd(spare + ({index}), {value});",
        f"atomicSub(spare + ({index}), {value});",
        f"atomicMax(spare + 64 + ({index}), {value});",
        f"atomicAdd({g.pick('totals', 'totals + (y & 3)', '&variable')}, {value});",
        f"atomicXor(totals + 4, {value});",
        f"atomicAdd(out + i, {value});",
    )
    return g.pick(
        update,
        f"if ({g.condition()}) {update}",
        f"for (int {k} = 0; {k} < n % 8; ++{k}) {{ {update} y += {g.pick(k, k, 'out[i]')}; }}",
        # The sum of all numbers is the same, whichever thread gets which.
        f"if ({g.condition()}) atomicAdd(totals + 6, atomicAdd(totals + 5, 1u));",
    )


def column(g: Statements) -> str:
    pitch = g.pick("32", "32", "16", "8")

    def place(thread: str) -> str:
        return f"square[({thread}) % 32 * {pitch} + ({thread}) / 32]"

    partner = g.pick("t ^ 1", "threads - 1 - t", "(t + m) % threads", "x % threads")
    return f"{{ {place('t')} = x; __syncthreads(); y += {place(partner)}; __syncthreads(); }}"


def add_queues(g: Statements, sections: Sections) -> None:
    g.extras.append(lambda: atomic(g))
    if g.collective:
        sections.prologue += "__shared__ unsigned square[1024];\n"
        g.exchanges += [lambda: column(g)] * 3
