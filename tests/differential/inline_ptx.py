"""Inline PTX, each statement with what it means for the host compiler."""

from .marks import part
from .sections import Sections
from .statements import Statements

#: %0 is `result`, and the others are `a`, `b` and `c`.
INSTRUCTIONS = {
    "mad.lo.u32 %0, %1, %2, %3;": "a * b + c",
    "mul.hi.u32 %0, %1, %2;": "__umulhi(a, b)",
    "shl.b32 %0, %1, %2;": "shiftLeft(a, b)",
    "shf.l.wrap.b32 %0, %1, %2, %3;": "__funnelshift_l(a, b, c)",
    "lop3.b32 %0, %1, %2, %3, 0xe8;": "(a & b) | (a & c) | (b & c)",
    "prmt.b32 %0, %1, %2, 0x5410;": "(a & 0xffff) | b << 16",
    "bfe.s32 %0, %1, 8, 8;": "int8_t(a >> 8)",
    "mov.u32 %0, %%laneid;": "t % 32",
    "{ .reg .pred p; setp.lt.s32 p, %1, %2; selp.b32 %0, %3, 7, p; }": "int(a) < int(b) ? c : 7",
    "{ .reg .b32 low; add.cc.u32 low, %1, %2; addc.u32 %0, %3, 0; }": "c + (a + b < a)",
}


def both(device: str, host: str) -> str:
    return f"ON_DEVICE({device}) ON_HOST({host})"


def instruction(g: Statements) -> str:
    text, meaning = g.rng.choice(list(INSTRUCTIONS.items()))
    code = f'asm {g.pick("", "", "volatile")}("{text}" : "=r"(result) : "r"(a), "r"(b), "r"(c));'
    return (
        f"{{ const unsigned a = {g.word(1)}, b = {g.word(0)}, c = {g.word(0)}; unsigned result; "
        f"{both(code, f'result = {meaning};')} {part(f'if ({g.condition()}) ') * g.chance(0.4)}x += result; }}"
    )


def other_constraints(g: Statements) -> str:
    constant = g.rng.randrange(100)
    return g.pick(
        both('asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(z) : "r"(x), "r"(y));', "z += long(int(x)) * int(y);"),
        both('asm("mov.b64 {%0, %1}, %2;" : "=r"(x), "=r"(y) : "l"(z + y));', "x = z + y, y = (z + y) >> 32;"),
        both(f'asm("add.u32 %0, %0, %1;" : "+r"(y) : "n"({constant}));', f"y += {constant};"),
        both('asm("cvt.s32.s16 %0, %1;" : "=r"(y) : "h"(short(x + y)));', "y = short(x + y);"),
        both('asm("mul.rn.f32 %0, %0, %1;" : "+f"(f) : "f"(h));', "f *= h;"),
    )


def access(g: Statements) -> str:
    """Only the clobber of memory orders it with the accesses around it."""
    place = g.pick("out + i", "stack + 2", "own + t", "spare + i")
    space = g.pick("", ".global") * (place in ("out + i", "spare + i"))
    code = g.pick(
        both(f'asm volatile("ld{space}.u32 %0, [%1];" : "=r"(y) : "l"({place}) : "memory");', f"y = *({place});"),
        both(f'asm volatile("st{space}.u32 [%0], %1;" :: "l"({place}), "r"(x) : "memory");', f"*({place}) = x;"),
    )
    return f"{{ {part(f'*({place}) += y;')} {code} {part(f'x += *({place});')} }}"


def carry_chain(g: Statements) -> str:
    """The carry goes from one asm statement to the next, unknown to the compiler."""
    length, operation = g.rng.randint(2, 4), g.pick("add", "sub")
    qualifier = g.pick("volatile", "", "") if g.tolerant else "volatile"
    operands = ", ".join(f"a{n} = {g.word(0)} * 2654435761u, b{n} = ~{g.word(0)}" for n in range(length))
    chain = "".join(
        f'asm {qualifier}("{operation}{"c" * (n > 0)}{".cc" * (n < length - 1)}.u32 %0, %1, %2;" '
        f': "=r"(r{n}) : "r"(a{n}), "r"(b{n})); '
        for n in range(length)
    )
    sign = "+" if operation == "add" else "-"
    meaning = "".join(f"r{n} = carry = (carry >> 32) + a{n} {sign} b{n}; " for n in range(length))
    uses = [g.pick(f"y = y * 3 + r{n}; ", f"if ({g.condition()}) out[i] += r{n}; ") for n in range(length)]
    g.rng.shuffle(uses)
    results = ", ".join(f"r{n}" for n in range(length))
    return f"{{ unsigned {operands}, {results}; {both(chain, 'long carry = 0; ' + meaning)} {''.join(uses)}}}"


def add_inline_ptx(g: Statements, _: Sections) -> None:
    g.extras.append(lambda: g.rng.choice([instruction, other_constraints, access, carry_chain, carry_chain])(g))
