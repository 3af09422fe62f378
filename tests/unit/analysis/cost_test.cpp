#include "compiler/analysis/cost.h"

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace hone::analysis {
namespace {

unsigned measuredWeightOf(std::string_view form) {
  static constexpr struct {
    std::string_view form;
    double weight;
    std::string_view source = {};
  } rows[] = {
#include "model/issue_weights.inc"
  };
  for (const auto &row : rows)
    if (row.form == form && row.source.empty())
      return static_cast<unsigned>(row.weight);
  throw std::out_of_range(std::string(form));
}

unsigned costOf(const std::string &instruction) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString("declare i32 @hone.sealed.sdiv.i32.i32(i32, i32)\n"
                                                "declare float @hone.sealed.llvm.nvvm.sqrt.rn.f(float)\n"
                                                "define void @f(i32 %i, i64 %l, float %x, double %d) {\n" +
                                                    instruction + "\nret void\n}",
                                                error, context);
  if (!module)
    throw std::invalid_argument(error.getMessage().str());
  return issueCost(module->getFunction("f")->front().front());
}

TEST(Cost, FollowsTheMeasuredWeights) {
  const std::pair<const char *, const char *> forms[] = {
      {"add i32 %i, %i", "add.s32"},
      {"add i64 %l, %l", "add.s64"},
      {"sdiv i32 %i, %i", "div.s32"},
      {"srem i32 %i, %i", "rem.s32"},
      {"udiv i32 %i, %i", "div.u32"},
      {"urem i32 %i, %i", "rem.u32"},
      {"sdiv i64 %l, %l", "div.s64"},
      {"srem i64 %l, %l", "rem.s64"},
      {"udiv i64 %l, %l", "div.u64"},
      {"urem i64 %l, %l", "rem.u64"},
      {"fdiv float %x, %x", "div.f32"},
      {"fdiv double %d, %d", "div.f64"},
      {"call double @llvm.sqrt.f64(double %d)", "sqrt.f64"},
      {"call i32 @hone.sealed.sdiv.i32.i32(i32 %i, i32 %i)", "div.s32"},
      {"call float @hone.sealed.llvm.nvvm.sqrt.rn.f(float %x)", "sqrt.f32"}};
  for (const auto &[instruction, form] : forms)
    EXPECT_EQ(costOf(instruction), measuredWeightOf(form)) << instruction;
}

TEST(Cost, ADivisionByAConstantIsAMultiplication) {
  EXPECT_EQ(costOf("sdiv i32 %i, 7"), costOfDivisionByConstant);
}

TEST(Cost, ARemainderComesCheaplyWithItsQuotient) {
  EXPECT_EQ(costOf("srem i32 %i, %i\nsdiv i32 %i, %i"), 2U);
  EXPECT_EQ(costOf("srem i32 %i, %i\nudiv i32 %i, %i"), measuredWeightOf("rem.s32"));
}

} // namespace
} // namespace hone::analysis
