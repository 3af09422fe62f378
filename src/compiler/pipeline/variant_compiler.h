#pragma once

#include "compiler/pipeline/recipe.h"
#include "model/time_model.h"
#include "protocol/messages.h"

#include <memory>

namespace hone::pipeline {

/// A recipe's result, up to PTX.
struct FormCode {
  /// Its kernels have no machine code, and their entry names are only what tells its parts apart.
  protocol::LaunchPlan plan;
  /// A module for each kernel, in which that has the variant's entry name.
  std::vector<std::string> ptx;
  /// An estimate for the first kernel in the launch that has asked. The first round makes it only for a
  /// schedule.
  model::Workload work{};
  uint64_t blocks = 1;
  /// It guesses at trips or addresses that the data decides.
  bool restsOnData = false;
  /// Why there are no kernels, if so; else only the line of what was transformed.
  protocol::Remark remark{};
};

/// What a schedule is expected to make of a form, in the launch that has asked.
struct Forecast {
  /// Its work, blocks and threads, and the registers and shared memory that it adds.
  model::Profile profile{};
  /// Why it cannot be made, if so.
  std::optional<protocol::Remark> refusal{};
  /// The refusal is not for the kernel's code, but for the launch's sizes.
  bool isMisfit = false;
  /// It guesses at trips or addresses that the data decides.
  bool restsOnData = false;
  /// The program's threads that each works for.
  uint64_t members = 1;
};

class RecipeCompiler {
public:
  virtual ~RecipeCompiler() = default;
  /// It leaves a limit on the registers to the caller.
  virtual FormCode compile(const Recipe &recipe) const = 0;
  /// It compiles nothing, but the recipe must have been compiled without its schedule.
  virtual Forecast forecast(const Recipe &recipe) const = 0;
};

/// Compiles one kernel of an image, as requested. Its forms share all the work up to their first transform.
class VariantCompiler final : public RecipeCompiler {
public:
  VariantCompiler(const protocol::ModuleImage &image, const protocol::CompileRequest &request);
  ~VariantCompiler() override;

  /// Why the snapshot has not been folded in, if so. Nothing else can then be used.
  const std::string &refusal() const { return refusal_; }
  /// All of the variant but its forms.
  const protocol::Variant &description() const { return description_; }

  FormCode compile(const Recipe &recipe) const override;
  Forecast forecast(const Recipe &recipe) const override;

private:
  struct State;

  std::unique_ptr<State> state_;
  std::string refusal_;
  protocol::Variant description_;
};

} // namespace hone::pipeline
