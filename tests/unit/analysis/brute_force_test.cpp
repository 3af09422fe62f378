// Runs random kernels thread by thread, and compares every address with what the analyses claim.

#include "compiler/analysis/conflicts.h"
#include "compiler/analysis/independence.h"
#include "interpreter.h"

#include <gtest/gtest.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace hone::analysis {
namespace {

/// How often each kind of claim was put to the test.
struct Tally {
  unsigned kernels = 0, free = 0, conflicting = 0, wrapped = 0;
};

class Trial {
public:
  explicit Trial(unsigned seed) : launch_(drawKernel(seed)), optimizes_(seed % 2 == 1) {
    registerAnalyses(builder_);
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(components_);
    builder_.registerFunctionAnalyses(analyses_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, analyses_, components_, modules_);
  }

  void run(Tally &tally) {
    SCOPED_TRACE(launch_.text);
    SMDiagnostic error;
    module_ = parseAssemblyString(launch_.text, error, context_);
    ASSERT_TRUE(module_) << error.getMessage().str();
    Function &kernel = *module_->getFunction("kernel");
    if (!runLaunch(kernel, analyses_.getResult<LoopAnalysis>(kernel), launch_, [](auto &, auto &) {}))
      return;
    if (optimizes_) {
      FunctionPassManager passes;
      cantFail(builder_.parsePassPipeline(
          passes, "instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg,loop(indvars)"));
      passes.run(kernel, analyses_);
    }

    const AffineAccesses &all = get<AffineAccesses>(kernel, analyses_);
    variables_ = &all.variables;
    evolution_ = &analyses_.getResult<ScalarEvolutionAnalysis>(kernel);
    const auto visit = [&](const Instruction &instruction, const ThreadState &thread) {
      for (const AffineAccess &affine : all.accesses)
        if (affine.access.instruction == &instruction)
          checkAddress(affine, thread, tally);
    };
    if (!runLaunch(kernel, analyses_.getResult<LoopAnalysis>(kernel), launch_, visit) || touches_.empty())
      return;
    const bool conflicts = checkConflicts(all.variables);
    Axes flat;
    for (unsigned axis = 0; axis < axisCount; ++axis)
      flat[axis] = launch_.sizes[axis] == 1;
    const bool isFree =
        get<Independence>(kernel, analyses_).levelIfFlat(flat) == Independence::Level::FreeMapping;
    EXPECT_FALSE(isFree && conflicts);
    tally.kernels += 1;
    tally.free += isFree;
    tally.conflicting += conflicts;
  }

private:
  struct Touch {
    const AffineAccess *affine;
    std::array<uint32_t, axisCount> indices;
  };

  Integer valueOf(const Variable &variable, const ThreadState &thread) {
    if (variable.kind == Variable::Kind::Index)
      return Integer(thread.indices[variable.number]);
    if (variable.kind == Variable::Kind::Counter)
      return Integer(static_cast<int64_t>(thread.trips.at(variable.loop)));
    if (const auto *division = variables_->divisionOf(variable))
      return floorDiv(
          *division->first.substitute([&](const Variable &part) { return Polynomial(valueOf(part, thread)); })
               .asConstant(),
          division->second);
    if (!variable.value)
      return Integer(launch_.sizes[variable.number - axisCount]);
    ValueToSCEVMapTy leaves;
    SCEVExprContains(variable.value, [&](const SCEV *part) {
      if (const auto *leaf = dyn_cast<SCEVUnknown>(part))
        leaves[leaf->getValue()] = evolution_->getSCEV(thread.values.at(leaf->getValue()));
      return false;
    });
    LoopToScevMapT trips;
    for (const auto &[loop, trip] : thread.trips)
      trips[loop] = evolution_->getConstant(APInt(64, trip));
    const SCEV *inTrip = SCEVLoopAddRecRewriter::rewrite(variable.value, trips, *evolution_);
    return Integer(
        cast<SCEVConstant>(SCEVParameterRewriter::rewrite(inTrip, *evolution_, leaves))->getAPInt());
  }

  void checkAddress(const AffineAccess &affine, const ThreadState &thread, Tally &tally) {
    if (!affine.hasFixedBase())
      return;
    const APInt &address = thread.values.at(affine.access.pointer)->getUniqueInteger();
    const Integer claimed = *affine.offset
                                 .substitute([&](const Variable &variable) {
                                   const Integer value = valueOf(variable, thread);
                                   EXPECT_TRUE(affine.domain.rangeOf(variable).contains({value, value}))
                                       << variable.name;
                                   return Polynomial(value);
                                 })
                                 .asConstant();
    EXPECT_TRUE(mod(claimed - Integer(address), powerOfTwo(affine.bits)) == 0);
    if (!ranges_.contains(&affine))
      ranges_[&affine] = affine.domain.rangeOf(affine.offset);
    EXPECT_TRUE(ranges_[&affine].contains({claimed, claimed}));
    tally.wrapped += claimed != Integer(address);
    for (uint64_t byte = 0; byte < affine.access.size; ++byte)
      touches_[address.getZExtValue() + byte].push_back({&affine, thread.indices});
  }

  /// Returns whether any thread touches what another writes.
  bool checkConflicts(const Variables &variables) const {
    std::map<std::pair<const AffineAccess *, const AffineAccess *>, Axes> seen;
    for (const auto &[address, touches] : touches_)
      for (const Touch &first : touches)
        for (const Touch &second : touches) {
          Axes &axes = seen[{first.affine, second.affine}];
          for (unsigned axis = 0; axis < axisCount; ++axis)
            if (first.indices[axis] != second.indices[axis])
              axes.set(axis);
        }
    ConflictFinder finder(variables);
    bool conflicts = false;
    for (const auto &[pair, axes] : seen) {
      EXPECT_EQ(axes & ~finder.axesOfConflict(*pair.first, *pair.second), Axes());
      conflicts |= axes.any() && pair.first->access.writes;
    }
    return conflicts;
  }

  const RandomKernel launch_;
  const bool optimizes_;
  LLVMContext context_;
  std::unique_ptr<Module> module_;
  PassBuilder builder_;
  LoopAnalysisManager loops_;
  FunctionAnalysisManager analyses_;
  CGSCCAnalysisManager components_;
  ModuleAnalysisManager modules_;
  ScalarEvolution *evolution_ = nullptr;
  const Variables *variables_ = nullptr;
  std::map<const AffineAccess *, Interval> ranges_;
  std::map<uint64_t, std::vector<Touch>> touches_;
};

TEST(BruteForce, ConfirmsEveryClaim) {
  const char *asked = std::getenv("HONE_TEST_KERNELS");
  const unsigned count = asked ? std::stoul(asked) : 1500;
  Tally tally;
  for (unsigned seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Trial(seed).run(tally);
  }
  std::cout << tally.kernels << " kernels ran: " << tally.conflicting << " have conflicts, and " << tally.free
            << " are proved to have none.\n";
  // Claiming nothing would also never be wrong.
  EXPECT_GT(tally.free, (tally.kernels - tally.conflicting) / 3);
  EXPECT_GT(tally.conflicting, tally.kernels / 10);
  EXPECT_GT(tally.wrapped, 0U);
}

} // namespace
} // namespace hone::analysis
