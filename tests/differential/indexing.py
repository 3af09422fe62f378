"""Code that a schedule must see through or leave alone: indices taken apart, edges, strides and lock step."""

from .sections import Sections
from .statements import Statements


def own_work(g: Statements) -> str:
    k, width = g.fresh(), g.pick("4", "12", "32", "100", "(n + 1)", "(m + 1)")
    index = g.pick("i", "i", "t", "unsigned(i)", "(i + m)", "(threads - 1 - t)", "(2 * i + 1)")
    return g.pick(
        f"x += source[{index} / {width} * 64 + {index} % {width}];",
        f"y += {index} / {width} + 7 * ({index} % {width}) + ({index} >> {g.pick('1', '2', '5', '6')});",
        f"y += source[{index} {g.pick('&', '^', '|')} {g.pick('3', '4', '31', '60', '64')}];",
        f"x += {index} {g.pick('<', '<=', '>', '>=')} {g.pick('63', '64', '65', 'count')} ? y : 1;",
        f"x += ({index} % {width} > 0 ? source[i + 7] : 0) + source[i + 8] + (i + 1 < count ? source[i + 9] : 3);",
        f"y += ((const unsigned {g.pick('char', 'short')} *)source)[{index} + {g.pick('0', '1', 'n')}];",
        f"x += source[(unsigned char)({index} {g.pick('+ 2', '* 64', '- n')})];",
        # The array ends with its allocation, so no wider load may take its last elements.
        "if (i < n) f = 0.5f * f + 0.5f * edge[i];",
        f"for (int {k} = i; {k} < count; {k} += {g.pick('threads * gridDim.x', 'threads', '36')}) y += source[{k}];",
        f"if (source[i] & 1) y += {index} % (4 * (source[3] & 7) + 4) / 4;",
        f"for (int {k} = t; {k} < n; {k} += threads) h = 0.5f * h + 0.5f * edge[{k}];",
        "if (source[i] & 1) { y += source[source[i] >> 20]; if (y & 2) out[i] += y; } else x += in[i];",
        "x += gridDim.x + 5 * gridDim.y + 9 * blockDim.x + threadIdx.y * blockIdx.x + blockIdx.y;",
    )


def exchange(g: Statements) -> str:
    k = g.fresh()
    return g.pick(
        # Blocks that differ along x keep the same in this array.
        "{ row[t] = source[blockIdx.y * threads + t]; __syncthreads(); x += row[t / 8] * i; __syncthreads(); }",
        f"for (int {k} = blockIdx.x; {k} < n % 8; {k} += 3) "
        f"{{ row[t] = x + {k}; __syncthreads(); x += row[threads - 1 - t]; __syncthreads(); }}",
        "if (blockIdx.x % 3 == m % 3) { dynamic[t] = y; __syncthreads(); x += dynamic[t ^ 3]; __syncthreads(); }",
        "if (i / 32 < n % 8) x += __shfl_down_sync(~0u, y, 3);",
    )


def in_lock_step(_: Statements) -> str:
    """A lane reads what another of its warp has just written, with nothing between the two."""
    return "{ spare[i] = x; ON_HOST(__syncwarp();) y += spare[i ^ (source[i] & 31)]; ON_HOST(__syncwarp();) }"


def add_indexing(g: Statements, _: Sections) -> None:
    g.extras += [lambda: own_work(g)] * 4
    if g.collective:
        g.exchanges += [lambda: exchange(g)] + [lambda: in_lock_step(g)] * (g.tolerant and not g.restricted)
