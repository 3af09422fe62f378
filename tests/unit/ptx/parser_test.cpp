#include "ptx/body.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <random>

namespace hone::ptx {
namespace {

using Kind = Operand::Kind;

Module parse(const std::string &text) {
  return parseModule(".version 8.0\n.target sm_80, debug\n.address_size 64\n" + text);
}

std::string errorOf(const std::string &text) {
  try {
    for (const Module module = parse(text); const Function &function : module.functions)
      parseBody(function);
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

const std::string sample = R"(
.extern .func (.param .b32 r) f(.param .b64 p);
.global .align 8 .u64 table[3] = {7, generic(bytes)+3, f};
.const .align 1 .u8 bytes[] = {1, 0xFF00(generic(table)), -1};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry k$1(.param .u64 .ptr .global .align 64 a, .param .align 16 .b8 b[24], .param .v2 .f32 c)
.maxntid 64, 2 .minnctapersm 2
{
  .reg .b32 %r<3>; .reg .pred p;
  .loc 1 12 3, function_name $L__info_string0, inlined_at 1 2 3
top:
  @!p ld.global.L1::evict_last.v2.u32 {%r1, _}, [table+-8]; // a } in a comment
  { .reg.b32 %r1; top: add.s32 %r1, %r2, (1<<4)|0x3U; bra top; }
  .pragma "nounroll";
  mov.f64 %r1, -1.5e+1;
  bra top;
}
.file 1 "/src/a.cu", 0, 0
.section .debug_str { $L__info_string0: .b8 95,0 }
)";

TEST(Parser, ReadsVariablesAndTheirInitialValues) {
  const Module module = parse(sample);
  EXPECT_EQ(module.target, 80U);
  ASSERT_EQ(module.variables.size(), 3U);
  const Variable &table = module.variables[0], &bytes = module.variables[1];
  EXPECT_EQ(table.initialBytes[0], 7);
  ASSERT_EQ(table.relocations.size(), 2U);
  EXPECT_EQ(table.relocations[0].offset, 8U);
  EXPECT_EQ(table.relocations[0].addend, 3);
  EXPECT_TRUE(table.relocations[0].generic);
  EXPECT_EQ(table.relocations[1].symbol, "f");
  EXPECT_EQ(bytes.size, 3U);
  EXPECT_EQ(bytes.initialBytes, std::string("\1\0\xff", 3));
  EXPECT_EQ(bytes.relocations.at(0).shift, 8U);
  EXPECT_EQ(module.variables[2].linkage, Linkage::Extern);
  EXPECT_EQ(module.sourceFiles.at(1), "/src/a.cu");
}

TEST(Parser, ReadsSignatures) {
  const Module module = parse(sample);
  EXPECT_TRUE(module.functions.at(0).bodyText.empty());
  const Function &kernel = module.functions.at(1);
  EXPECT_EQ(kernel.name, "k$1");
  EXPECT_EQ(kernel.maxThreads, (Extent{64, 2, 1}));
  EXPECT_EQ(kernel.parameters.at(0).alignment, 8U) << "the 64 is that of the memory pointed to";
  EXPECT_EQ(kernel.parameters.at(1).alignment, 16U);
  EXPECT_EQ(kernel.parameters.at(1).size, 24U);
  EXPECT_EQ(kernel.parameters.at(2).size, 8U);
}

TEST(Parser, ResolvesOperandsInTheirScopes) {
  const Module module = parse(sample);
  const std::vector<Instruction> code = parseBody(module.functions.at(1)).instructions;
  ASSERT_EQ(code.size(), 6U);
  EXPECT_EQ(code[0].spelling(), "ld.global.L1::evict_last.v2.u32");
  EXPECT_TRUE(code[0].guard->negated);
  EXPECT_EQ(code[0].source.line, 12U);
  EXPECT_EQ(code[0].operands[0].elements.at(1).kind, Kind::Ignored);
  EXPECT_EQ(static_cast<int64_t>(code[0].operands[1].value), -8);
  const unsigned outer = code[0].operands[0].elements[0].index;
  EXPECT_NE(code[1].operands[0].index, outer);
  EXPECT_EQ(code[1].operands[2].value, 19U);
  EXPECT_EQ(code[2].operands[0].index, 1U);
  EXPECT_EQ(code[3].operands[0].index, outer);
  EXPECT_EQ(std::bit_cast<double>(code[3].operands[1].value), -15);
  EXPECT_EQ(code[4].operands[0].index, 0U);
  EXPECT_EQ(code[5].opcode, Opcode::Ret);
}

TEST(Parser, ErrorsNameTheLine) {
  EXPECT_EQ(errorOf(".entry k() {\nbra nowhere; }"), "PTX line 5: a branch has no label to go to");
  EXPECT_EQ(errorOf(".entry k() { a: a: ret; }"), "PTX line 4: a is defined twice");
  EXPECT_EQ(errorOf(".entry k() { .reg .b32 r; @r ret; }"),
            "PTX line 4: a guard must be a predicate register");
  EXPECT_EQ(errorOf(".entry k() { ret;"), "PTX line 4: a '{' is never closed");
  EXPECT_EQ(errorOf(".global .u8 a[1] = {1, 2};"), "PTX line 4: a has too many initial values");
  EXPECT_EQ(errorOf(".global .u64 a[1<<62];"), "PTX line 4: a is too large");
  EXPECT_EQ(errorOf(".global .u8 a[1/0];"), "PTX line 4: a constant is divided by zero");
  EXPECT_EQ(errorOf(".global .u8 a[" + std::string(9999, '(')),
            "PTX line 4: an expression is nested too deeply");
}

TEST(Parser, DamagedTextParsesOrGivesAnError) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat
  int rejected = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = sample;
    text.replace(random() % text.size(), random() % 4, sample, random() % sample.size(), random() % 4);
    rejected += errorOf(text).starts_with("PTX line");
  }
  EXPECT_GT(rejected, 500);
}

TEST(Module, CountsLinesThroughBodiesThatItPassesOver) {
  const std::string body =
      "{\n" + std::string(100, '\n') + "add.u32 r, r, 1; // }\n { .pragma \"}\"; } /* }\n */ }\n";
  const Module module = parseModule(".version 1.4 .target sm_10 .entry first " + body + ".entry second {}");
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_EQ(module.functions[1].bodyLine, 105U);
}

TEST(Body, KeepsWhereCodeWasInlined) {
  const Module module = parseModule(".version 8.0 .target sm_90 .address_size 64 .entry k {\n.loc 1 7 3\n"
                                    ".loc 2 20 5, function_name $f, inlined_at 1 7 3\n"
                                    ".loc 3 30 1, function_name $g+2, inlined_at 2 20 5\ntrap; }");
  const Body body = parseBody(module.functions[0]);
  const SourceLocation &middle = body.callers.at(body.instructions[0].source.caller.value());
  EXPECT_EQ(body.instructions[0].source.line, 30U);
  EXPECT_EQ(middle.line, 20U);
  EXPECT_EQ(body.callers.at(middle.caller.value()).line, 7U);
}

} // namespace
} // namespace hone::ptx
