#include "ptx/fragment.h"
#include "ptx/instruction_kinds.h"

#include <gtest/gtest.h>

namespace hone::ptx {
namespace {

Instruction parse(const char *text) { return parseFragment(text).body.instructions.at(0); }

TEST(Opcodes, EachHasANameOfItsOwn) {
  for (uint8_t number = 0; number < static_cast<uint8_t>(Opcode::Unknown); ++number)
    EXPECT_EQ(opcodeNamed(nameOf(Opcode{number})), Opcode{number}) << nameOf(Opcode{number});
}

TEST(Opcodes, AnUnknownOneKeepsItsSpelling) {
  const Instruction instruction = parse("frobnicate.b32 a;");
  EXPECT_EQ(instruction.opcode, Opcode::Unknown);
  EXPECT_EQ(instruction.spelling(), "frobnicate.b32");
}

TEST(Opcodes, TheTableSaysWhichHaveAResult) {
  for (const char *text : {"activemask.b32 a;", "bar.red.popc.u32 a, 0, p;", "mbarrier.arrive.b64 a, [b];",
                           "wgmma.mma_async {a}, b, c;", "frobnicate a;"})
    EXPECT_TRUE(hasResult(parse(text))) << text;
  for (const char *text : {"bar.sync a, b;", "nanosleep.u32 a;", "tcgen05.dealloc.b32 a, 32;",
                           "cp.async.ca.shared.global [a], [b], 4;", "brx.idx a, b;", "add;"})
    EXPECT_FALSE(hasResult(parse(text))) << text;
}

TEST(Opcodes, AnAccessHasTheBytesOfItsTypeAndVector) {
  EXPECT_EQ(bytesAccessed(parse("ld.global.u8 a, [b];")), 1U);
  EXPECT_EQ(bytesAccessed(parse("ld.global.v2.f64 {a, b}, [c];")), 16U);
  EXPECT_EQ(bytesAccessed(parse("ld.global.v8.f32 {a, b, c, d, e, f, g, h}, [i];")), 32U);
  EXPECT_EQ(bytesAccessed(parse("red.add.noftz.f16x2 [a], b;")), 4U);
  EXPECT_EQ(bytesAccessed(parse("red.add.noftz.bf16 [a], b;")), 2U);
}

} // namespace
} // namespace hone::ptx
