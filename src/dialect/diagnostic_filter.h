#pragma once

#include <clang/Frontend/CompilerInstance.h>

namespace hone::dialect {

/// A consumer of diagnostics that stands in front of the one that the compiler has so far.
class DiagnosticFilter : public clang::DiagnosticConsumer {
public:
  explicit DiagnosticFilter(clang::CompilerInstance &compiler)
      : compiler_(compiler), engine_(compiler.getDiagnostics()), next_(*engine_.getClient()),
        ownedNext_(engine_.takeClient()) {}

  void BeginSourceFile(const clang::LangOptions &language, const clang::Preprocessor *preprocessor) override {
    next_.BeginSourceFile(language, preprocessor);
  }
  void EndSourceFile() override { next_.EndSourceFile(); }

protected:
  void pass(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    next_.HandleDiagnostic(level, diagnostic);
  }

  clang::CompilerInstance &compiler_;
  clang::DiagnosticsEngine &engine_;

private:
  DiagnosticConsumer &next_;
  std::unique_ptr<DiagnosticConsumer> ownedNext_;
};

} // namespace hone::dialect
