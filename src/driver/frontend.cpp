#include "driver/frontend.h"

#include "dialect/hooks.h"
#include "driver/build.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>

#include <set>

namespace hone::driver {
namespace {

/// Prints what no earlier side has printed.
class OncePrinter : public clang::TextDiagnosticPrinter {
public:
  OncePrinter(clang::DiagnosticOptions &options, std::set<std::string> &printed)
      : TextDiagnosticPrinter(llvm::errs(), options), earlier_(printed), printed_(printed) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    if (level != clang::DiagnosticsEngine::Note) {
      llvm::SmallString<256> key;
      diagnostic.FormatDiagnostic(key);
      if (diagnostic.hasSourceManager())
        key += diagnostic.getLocation().printToString(diagnostic.getSourceManager());
      printed_.emplace(key.str());
      repeated_ = level < clang::DiagnosticsEngine::Error && earlier_.contains(std::string(key));
    }
    if (!repeated_)
      TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }

private:
  const std::set<std::string> earlier_;
  std::set<std::string> &printed_;
  bool repeated_ = false;
};

/// Without a handler, LLVM ends the process at the first error.
struct BackendDiagnostics : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() == llvm::DS_Error) {
      llvm::DiagnosticPrinterRawOStream printer(llvm::errs() << "honecc: error: ");
      info.print(printer);
      llvm::errs() << '\n';
    }
    return true;
  }
};

class IncludedFiles : public clang::DependencyCollector {
public:
  explicit IncludedFiles(bool systemHeaders) : systemHeaders_(systemHeaders) {}
  bool needSystemDependencies() override { return systemHeaders_; }

private:
  bool systemHeaders_;
};

class GenerateAction : public clang::EmitLLVMOnlyAction {
public:
  using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    return dialect::withHooks(compiler, EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
  }
};

class PreprocessAction : public clang::PreprocessorFrontendAction {
public:
  std::string text;

private:
  void ExecuteAction() override {
    clang::PreprocessorOutputOptions options;
    options.ShowCPP = true;
    llvm::raw_string_ostream stream(text);
    clang::DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &stream, options);
  }
};

std::shared_ptr<clang::CompilerInvocation> parseArguments(const Arguments &arguments) {
  clang::DiagnosticOptions options;
  clang::TextDiagnosticPrinter printer(llvm::errs(), options);
  printer.setPrefix("honecc");
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(
      *llvm::vfs::getRealFileSystem(), options, &printer, /*ShouldOwnClient=*/false);
  const auto words = llvm::map_to_vector(arguments, [](const std::string &word) { return word.c_str(); });
  std::shared_ptr invocation = clang::createInvocation(words, {.Diags = diagnostics});
  if (!invocation || diagnostics->hasErrorOccurred())
    throw StepFailed();
  return invocation;
}

} // namespace

struct Frontend::State {
  std::set<std::string> printed;
  std::shared_ptr<IncludedFiles> files;

  void execute(clang::CompilerInstance &compiler, clang::FrontendAction &action) {
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics(new OncePrinter(compiler.getDiagnosticOpts(), printed));
    compiler.setVerboseOutputStream(llvm::nulls()); // "1 warning generated", for each side.
    compiler.addDependencyCollector(files);
    if (!compiler.ExecuteAction(action))
      throw StepFailed();
  }

  void withModule(clang::CompilerInstance &compiler, const ModuleStep &step) {
    llvm::LLVMContext context;
    GenerateAction action(&context);
    compiler.getCodeGenOpts().DisableLLVMPasses = true;
    execute(compiler, action);
    const std::unique_ptr<llvm::Module> module = action.takeModule();
    context.setDiagnosticHandler(std::make_unique<BackendDiagnostics>());
    step(*module);
    if (context.getDiagHandlerPtr()->HasErrors || compiler.getDiagnostics().hasErrorOccurred())
      throw StepFailed();
  }
};

Frontend::Frontend(bool listSystemHeaders) : state_(std::make_unique<State>()) {
  state_->files = std::make_shared<IncludedFiles>(listSystemHeaders);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

Frontend::~Frontend() = default;

void Frontend::generate(const Arguments &arguments, const ModuleStep &consume) {
  clang::CompilerInstance compiler(parseArguments(arguments));
  state_->withModule(compiler, consume);
}

std::string Frontend::compile(const Arguments &arguments, const ModuleStep &prepare) {
  clang::CompilerInstance compiler(parseArguments(arguments));
  llvm::SmallString<0> object;
  state_->withModule(compiler, [&](llvm::Module &module) {
    prepare(module);
    compiler.getCodeGenOpts().DisableLLVMPasses = false;
    clang::emitBackendOutput(compiler, compiler.getCodeGenOpts(), module.getDataLayoutStr(), &module,
                             clang::Backend_EmitObj, compiler.getVirtualFileSystemPtr(),
                             std::make_unique<llvm::raw_svector_ostream>(object));
  });
  return std::string(object);
}

std::string Frontend::preprocess(const Arguments &arguments) {
  clang::CompilerInstance compiler(parseArguments(arguments));
  PreprocessAction action;
  state_->execute(compiler, action);
  return std::move(action.text);
}

Arguments Frontend::filesRead() const { return state_->files->getDependencies(); }

} // namespace hone::driver
