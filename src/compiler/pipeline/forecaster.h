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
  /// It has no work unless a form was added for the whole recipe, or for its steps behind the schedule.
  Forecast forecast(const Recipe &recipe);

private:
  llvm::Function &keep(std::unique_ptr<llvm::Module> module);
  schedule::Space spaceOfForm(const llvm::Function &kernel) const;
  uint64_t sharedBytesOf(const schedule::Schedule &schedule);

  std::vector<std::unique_ptr<llvm::Module>> modules_;
  llvm::FunctionAnalysisManager analyses_ = analysis::createAnalysisManager();
  schedule::Rules rules_;
  const gpu::Device device_;
  workload::Launch launch_;
  struct Form {
    Form(const schedule::Space &space, llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses,
         const workload::Launch &launch)
        : space(space), estimator(kernel, analyses, launch) {}

    schedule::Space space;
    workload::Estimator estimator;
  };
  std::map<std::string, Form> forms_;
};

} // namespace hone::pipeline
