#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>

#include <set>
#include <string>

namespace llvm {
class Any;
} // namespace llvm

namespace hone::pipeline {

/// What --hone-disable calls the optimisations that are not, or not only, a line of a pipeline.
inline constexpr const char *inlineName = "inline", *unrollName = "unroll", *speculateName = "speculate",
                            *inferSpacesName = "infer-spaces", *aliasSpacesName = "alias-spaces",
                            *widenAccessesName = "widen-accesses",
                            *capRegistersName = "cap-recursive-kernels";

/// Whether one of LLVM's optional passes, by the name of its class, may run on a unit of IR.
bool allowsPass(llvm::StringRef pass, const llvm::Any &unit, const std::set<std::string> &disabled);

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
