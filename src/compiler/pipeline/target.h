#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace hone::pipeline {

/// One line of a pipeline, in the syntax of `opt -passes`.
using Step = std::string_view;

/// LLVM's NVPTX back end, set up to keep arithmetic exactly as the IR has it.
class Target {
public:
  Target(const std::string &arch, bool optimize, bool shortPointers = false);
  /// For optimising `module`, whose shared, local and constant pointers it gives their 32 bits if it can. No
  /// program can tell, as it sees only generic ones.
  Target(const std::string &arch, llvm::Module &module);
  ~Target();

  void run(llvm::Module &module, std::span<const Step> steps, const std::set<std::string> &disabled) const;
  std::string emitPtx(llvm::Module &module, const std::set<std::string> &disabled) const;

private:
  std::unique_ptr<llvm::TargetMachine> machine_;
};

} // namespace hone::pipeline
