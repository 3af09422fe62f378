#pragma once

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LLVMContext.h>

#include <memory>
#include <string>

namespace hone::pipeline {

/// Gathers LLVM's errors while it lives; by default LLVM would exit on the first.
class ErrorCollector {
public:
  explicit ErrorCollector(llvm::LLVMContext &context);
  ~ErrorCollector() { context_.setDiagnosticHandler(std::move(saved_)); }

  /// Throws the first.
  void check() const;

private:
  struct Handler;

  llvm::LLVMContext &context_;
  std::unique_ptr<llvm::DiagnosticHandler> saved_;
  Handler *handler_;
};

} // namespace hone::pipeline
