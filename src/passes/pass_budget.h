#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>

namespace hone {

/// While it lives, keeps the back end's optional searches among sums away from functions with very many.
/// Their time grows with the cube: minutes for a hash function that is written out in full.
class PassBudget : llvm::OptPassGate {
public:
  explicit PassBudget(llvm::Module &module);
  ~PassBudget() override;

private:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) const override;

  llvm::Module &module_;
  llvm::OptPassGate &saved_;
};

} // namespace hone
