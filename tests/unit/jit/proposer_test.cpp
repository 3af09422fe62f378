#include "jit/proposer.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <set>

namespace hone::jit {
namespace {

using Names = std::vector<std::string>;

/// A compiler and a ptxas that give what the test has set. A form's "PTX" is its recipe, then perhaps its
/// cap.
class ProposerTest : public testing::Test, pipeline::RecipeCompiler, Assembler {
protected:
  struct Code {
    unsigned registers;
    double instructions = 1000;
    unsigned stackBytes = 0;
  };

  /// Returns the recipes of the answer's forms.
  Names propose(protocol::Round round) {
    request.round = round;
    answer = {};
    FormBuilder builder(*this, *this, request, "entry");
    proposeForms(builder, request, answer);
    Names names;
    for (const protocol::Form &form : answer.variant.forms)
      names.push_back(form.recipe);
    return names;
  }

  std::string reviewOf(std::string_view recipe) const {
    const auto found = std::ranges::find(answer.reviews, recipe, &protocol::FormReview::recipe);
    return found == answer.reviews.end() ? "" : found->remark.text;
  }

  /// Any other recipe is refused.
  std::map<std::string, Code> codes = {{"plain", {80}}};
  std::set<std::string> crashing;
  bool restsOnData = false;
  protocol::CompileRequest request{
      .deviceArch = 90, .multiprocessors = 132, .launch = {{1 << 16, 1, 1}, {256, 1, 1}}};
  protocol::CompileAnswer answer;
  mutable Names compiled;

private:
  pipeline::FormCode compile(const pipeline::Recipe &recipe) const override {
    const std::string name = compiled.emplace_back(recipe.name());
    if (crashing.contains(name))
      fail("the back end has failed");
    if (!codes.contains(name))
      return {.remark = {"it does not apply", "", "leave it out"}};
    return {{{protocol::PlannedKernel()}}, {name}, forecast(recipe).profile.work};
  }

  pipeline::Forecast forecast(const pipeline::Recipe &recipe) const override {
    if (!codes.contains(recipe.name()))
      return {.refusal = protocol::Remark{"it does not apply", "", "leave it out"}};
    pipeline::Forecast expected{
        .profile = {.blocks = request.launch.grid[0], .threads = request.launch.block[0]},
        .restsOnData = restsOnData};
    const double instructions = codes.at(recipe.name()).instructions;
    expected.profile.work.addBlocks({.load = {{model::Pipe::Issue, 8 * instructions}},
                                     .chain = {{model::Step::Cycles, 16 * instructions}}},
                                    request.launch.grid[0]);
    return expected;
  }

  AssembledKernel assemble(const std::string &entryName, std::string ptx) const override {
    const size_t space = ptx.find(' ');
    const Code &code = codes.at(ptx.substr(0, space));
    AssembledKernel kernel{.entryName = entryName, .ptx = ptx, .machineCode = ptx};
    kernel.resources.registers = space == std::string::npos ? code.registers : std::stoul(ptx.substr(space));
    kernel.resources.stackBytes = kernel.resources.spillBytes = code.stackBytes;
    kernel.resources.instructions = 100;
    return kernel;
  }

  std::optional<std::string> capRegisters(const AssembledKernel &kernel, unsigned registers) const override {
    return fmt::format("{} {}", kernel.ptx, registers);
  }

  std::string pack(const AssembledKernel &kernel) const override { return kernel.ptx; }
};

TEST_F(ProposerTest, ASplitMustAddBlocksAndBringsACapOfTheSameOccupancy) {
  codes["branch"] = {40};
  codes["loops"] = {72};
  EXPECT_EQ(propose(protocol::Round::First), (Names{"plain", "branch", "capped"}));
  EXPECT_EQ(answer.variant.forms.back().plan.kernels[0].registers, 40U);
  EXPECT_EQ(reviewOf("loops"), "72 registers for 80 would reach no step in occupancy");
  EXPECT_EQ(std::ranges::count(compiled, "branch"), 1);
}

TEST_F(ProposerTest, NoSplitIsTriedWhereSharedMemoryLimitsTheBlocks) {
  codes["branch"] = {40};
  request.launch.dynamicSharedBytes = 200'000;
  EXPECT_EQ(propose(protocol::Round::First), Names{"plain"});
  EXPECT_EQ(compiled, Names{"plain"});
}

TEST_F(ProposerTest, TuningKeepsWhatGainsAndSaysWhyNotOfTheRest) {
  codes = {
      {"plain", {32}}, {"unroll_more", {32, 800}}, {"unroll_less", {32, 1000}}, {"prefetch", {32, 500, 64}}};
  codes["coarse_x2"] = {32, 900};
  crashing = {"coarse_x2"};
  EXPECT_EQ(propose(protocol::Round::Tuning), Names{"unroll_more"});
  EXPECT_EQ(reviewOf("prefetch"), "it would spill 64 bytes");
  EXPECT_EQ(reviewOf("coarse_x2"), "its compile has failed: the back end has failed");
  EXPECT_EQ(reviewOf("trim"), "it does not apply");
}

TEST_F(ProposerTest, ATransformThatCostsBlocksIsAlsoTriedWithACap) {
  codes = {{"plain", {32}}, {"unroll_more", {40, 500}}};
  EXPECT_EQ(propose(protocol::Round::Tuning), (Names{"unroll_more", "unroll_more+cap1"}));
  EXPECT_EQ(answer.variant.forms.back().plan.kernels[0].registers, 32U);
}

TEST_F(ProposerTest, TheSearchBuildsOnItsBestStepsAndCompilesOnlyTheBestOfEachFamily) {
  codes = {{"plain", {32}},
           {"coarse_x2", {32, 800}},
           {"coarse_x2+merge_y2", {32, 600}},
           {"coarse_x2+merge_y2+cut_x2", {32, 500}},
           {"stride_x2", {32, 1100}}};
  EXPECT_EQ(propose(protocol::Round::Tuning), (Names{"coarse_x2+merge_y2+cut_x2", "coarse_x2"}));
  EXPECT_TRUE(answer.variant.forms.front().isFavourite);
  for (const char *ranked : {"coarse_x2+merge_y2", "stride_x2"})
    EXPECT_EQ(std::ranges::count(compiled, ranked), 0);
}

TEST_F(ProposerTest, AScheduleComesWithTheVariantOnlyIfItsGainIsLargeAndNotAGuess) {
  codes = {{"plain", {32}}, {"merge_x4", {32, 900}}};
  EXPECT_EQ(propose(protocol::Round::First), Names{"plain"});
  codes["merge_x4"].instructions = 500;
  EXPECT_EQ(propose(protocol::Round::First), (Names{"plain", "merge_x4"}));
  EXPECT_TRUE(answer.variant.forms.back().isFavourite);
  EXPECT_TRUE(reviewOf("merge_x4").starts_with("a thread does 4 neighbouring threads along x; 32 registers"));
  restsOnData = true;
  EXPECT_EQ(propose(protocol::Round::First), Names{"plain"});
}

TEST_F(ProposerTest, SpillsGoToSharedMemoryAtTheOccupancyThatCausesThem) {
  codes = {{"plain", {80, 1000, 64}}, {"spill_shared3", {80, 900}}, {"spill_shared4", {64, 900}}};
  EXPECT_EQ(propose(protocol::Round::Tuning).back(), "spill_shared3");
  codes["plain"].stackBytes = 0;
  EXPECT_EQ(propose(protocol::Round::Tuning).back(), "spill_shared4");
}

TEST_F(ProposerTest, ARecipeThatIsAskedForNeedNotGainButMustFit) {
  codes["coarse_x2"] = {128, 5000};
  request.recipe = "cap1+coarse_x2";
  EXPECT_EQ(propose(protocol::Round::First), (Names{"plain", "coarse_x2+cap1"}));
  request.recipe = "coarse_x2+loops";
  EXPECT_EQ(propose(protocol::Round::First), (Names{"plain", "coarse_x2"}));
  EXPECT_EQ(reviewOf("coarse_x2+loops"), "it does not apply");
  codes["plain"] = {64};
  request.launch.block[0] = 1024;
  request.recipe = "coarse_x2";
  EXPECT_EQ(propose(protocol::Round::First), Names{"plain"});
  EXPECT_EQ(reviewOf("coarse_x2"), "a block would not fit with 128 registers");
}

} // namespace
} // namespace hone::jit
