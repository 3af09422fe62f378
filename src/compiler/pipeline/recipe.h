#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <string_view>
#include <vector>

namespace hone::pipeline {

/// Where in a variant's compile a transform is applied.
enum class Stage {
  /// The facts are folded in, and the code is still as the program has it.
  Optimized,
  /// Loops are unrolled, and accesses have their final width.
  Lowered,
  /// The transform is no pass, but a limit for ptxas.
  Registers
};

/// What a transform is proposed for, when no recipe is asked for.
enum class Goal {
  /// More resident warps or fewer spills, in a variant that is short of registers.
  Occupancy,
  /// Fewer instructions or fewer waits, in a variant that has proved hot.
  Speed,
  /// The same, by a search among its steps, which one run of its pass takes together.
  Schedule,
  /// More loads in flight where there are few threads, coalesced rows, or fewer idle lanes.
  Filling,
  /// Fewer turns at one address or bank. The data decides how many there are, so the estimate has little say.
  Queues,
  /// Cheaper spills, in a hot variant that has some or would under a cap. The parameter follows from its
  /// occupancy.
  Spilling
};

/// One row of transforms/transforms.def. A step of a recipe is named by the prefix and one of the parameters.
struct Transform {
  std::string_view pass{};
  std::string_view prefix{};
  /// A regular expression.
  std::string_view parameters{};
  /// The parameters that are tried unasked, between spaces.
  std::string_view proposed = "";
  Stage stage = Stage::Optimized;
  Goal goal = Goal::Speed;

  /// What it does, with {} for the parameter.
  std::string_view words{};

  /// LLVM's passes that prepare for it, and that tidy up after it.
  std::string_view before{};
  std::string_view after{};

  bool takes(std::string_view parameter) const;
};

struct RecipeStep {
  const Transform *transform;
  std::string parameter;

  std::string name() const { return std::string(transform->prefix) + parameter; }
};

/// The transforms that make a form out of a variant, in the order in which they are applied.
struct Recipe {
  static constexpr size_t maxSteps = 8;

  std::vector<RecipeStep> steps;

  /// Takes the steps' names in any order, as in "cap1+coarse_x2". Throws an Error that names a wrong one.
  static Recipe parse(std::string_view text);
  /// The recipes of one step that are tried for a goal.
  static std::vector<Recipe> proposedFor(Goal goal);

  /// "merge_x4+cap1", or "plain".
  std::string name() const;
  /// Who does which work, in words. Empty if that stays as it is.
  std::string describe() const;
  /// The steps of its schedule, which come first.
  llvm::SmallVector<llvm::StringRef> schedule() const;
  /// Whether a step after its schedule changes who does what, so that only the result can be estimated.
  bool hasOwnEstimate() const;
  /// For each of the stage's transforms, its passes in the syntax of `opt -passes`.
  std::vector<std::string> passesOf(Stage stage) const;
  /// The step that limits its registers, or null.
  const RecipeStep *cap() const;
};

/// The names of the steps that are tried unasked: a line for each transform, and one for all limits on
/// registers.
std::string listSteps();

/// The transform with this pass that takes this parameter, or null.
const Transform *findTransform(std::string_view pass, std::string_view parameter);

} // namespace hone::pipeline
