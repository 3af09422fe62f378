#pragma once

#include "compiler/pipeline/recipe.h"
#include "model/workload.h"
#include "protocol/messages.h"

#include <memory>

namespace hone::pipeline {

/// A recipe's result, up to PTX.
struct FormCode {
  /// Its kernels have no machine code, and their entry names are only what tells its parts apart.
  protocol::LaunchPlan plan;
  /// A module for each kernel, in which that has the variant's entry name.
  std::vector<std::string> ptx;
  /// An estimate for the first kernel in the launch that has asked. Only the round of tuning makes it.
  model::Workload work{};
  /// Why there are no kernels, if so; else only the line of what was transformed.
  protocol::Remark remark{};
};

class RecipeCompiler {
public:
  virtual ~RecipeCompiler() = default;
  /// It leaves a limit on the registers to the caller.
  virtual FormCode compile(const Recipe &recipe) const = 0;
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

private:
  struct State;

  std::unique_ptr<State> state_;
  std::string refusal_;
  protocol::Variant description_;
};

} // namespace hone::pipeline
