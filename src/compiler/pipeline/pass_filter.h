#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>

#include <set>
#include <string>

namespace llvm {
class PassInstrumentationCallbacks;
} // namespace llvm

namespace hone::pipeline {

/// Has the pass manager leave out what --hone-disable names, and what would take too long.
void filterPasses(llvm::PassInstrumentationCallbacks &callbacks, const std::set<std::string> &disabled);

/// While it lives, the back end leaves out the optimisations of IR that have their place in pipelines.cpp.
class BackEndFilter : llvm::OptPassGate {
public:
  BackEndFilter(llvm::LLVMContext &context, const std::set<std::string> &disabled);
  ~BackEndFilter() override;

private:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) const override;

  llvm::LLVMContext &context_;
  llvm::OptPassGate &saved_;
  const std::set<std::string> &disabled_;
};

} // namespace hone::pipeline
