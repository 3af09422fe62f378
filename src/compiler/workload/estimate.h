#pragma once

#include "compiler/workload/merged_code.h"
#include "compiler/workload/streams.h"

namespace hone::workload {

/// What the emulator would count for a launch, from the code alone. It also tells what a schedule would make
/// of the kernel, without making it.
class Estimator {
public:
  /// The kernel must not change meanwhile. For a schedule, its loops must be in simplified and closed form.
  Estimator(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, Launch launch);

  model::Workload estimate(schedule::Schedule schedule);
  /// What the merged threads need beyond the kernel's own.
  unsigned addedRegisters(const schedule::Schedule &schedule);
  /// Whether an estimate so far has guessed at trips or addresses.
  bool restsOnData() const;

private:
  /// For the threads that start.
  struct Threads {
    RunsByBlock runs;
    std::vector<Stream> streams;
    /// Of a block whose threads are not merged.
    model::Chain chain;
  };

  model::Workload count(const schedule::Schedule &schedule, const Threads &threads);
  const Threads &threadsOf(const schedule::Schedule &schedule);
  const MergedCode &codeOf(const schedule::Schedule &schedule);

  llvm::Function &kernel_;
  llvm::FunctionAnalysisManager &analyses_;
  const Launch launch_;
  schedule::Variation variation_;
  llvm::DenseMap<const llvm::Instruction *, model::PipeLoad> loads_;
  std::map<schedule::Indices, Threads> threads_;
  std::map<llvm::SmallVector<schedule::Factor>, MergedCode> codes_;
  std::map<llvm::SmallVector<schedule::Factor>, unsigned> registers_;
};

} // namespace hone::workload
