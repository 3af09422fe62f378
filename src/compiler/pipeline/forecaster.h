#pragma once

#include "compiler/pipeline/variant_compiler.h"
#include "compiler/schedule/rules.h"
#include "compiler/workload/estimate.h"

namespace hone::pipeline {

/// Judges schedules without making them: their rules on the code that they would be applied to, and their
/// work on a finished form's, whose loops are unrolled. Each module has one kernel, with loops in closed
/// form.
class Forecaster {
public:
  Forecaster(std::unique_ptr<llvm::Module> optimized, const protocol::CompileRequest &request);

  void addForm(const std::string &recipe, std::unique_ptr<llvm::Module> lowered);
  /// It has no work if the recipe's other steps name no form that was added.
  Forecast forecast(const Recipe &recipe);

private:
  llvm::Function &keep(std::unique_ptr<llvm::Module> module);
  uint64_t sharedBytesOf(const schedule::Schedule &schedule);

  std::vector<std::unique_ptr<llvm::Module>> modules_;
  llvm::FunctionAnalysisManager analyses_ = analysis::createAnalysisManager();
  schedule::Rules rules_;
  workload::Launch launch_;
  std::map<std::string, workload::Estimator> estimators_;
};

} // namespace hone::pipeline
