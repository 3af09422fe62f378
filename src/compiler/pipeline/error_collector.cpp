#include "compiler/pipeline/error_collector.h"

#include "support/error.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

namespace hone::pipeline {

struct ErrorCollector::Handler : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
    if (diagnostic.getSeverity() == DS_Error && first.empty()) {
      raw_string_ostream stream(first);
      DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
      // The front end's handler knows the source lines.
      if (outer)
        outer->handleDiagnostics(diagnostic);
    }
    return true;
  }

  DiagnosticHandler *outer = nullptr;
  std::string first;
};

ErrorCollector::ErrorCollector(LLVMContext &context)
    : context_(context), saved_(context.getDiagnosticHandler()) {
  auto handler = std::make_unique<Handler>();
  handler_ = handler.get();
  handler_->outer = saved_.get();
  context.setDiagnosticHandler(std::move(handler));
}

void ErrorCollector::check() const {
  if (!handler_->first.empty())
    fail("{}", StringRef(handler_->first).trim().str());
}

} // namespace hone::pipeline
