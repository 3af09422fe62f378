#include "driver/frontend.h"

#include "dialect/error_filter.h"
#include "dialect/gcc_order.h"
#include "dialect/hooks.h"
#include "dialect/host_code.h"
#include "dialect/source_repairs.h"
#include "dialect/warning_filter.h"
#include "driver/build.h"
#include "driver/external_uses.h"
#include "driver/host_macros.h"
#include "driver/optional_warnings.h"
#include "driver/prelude.h"
#include "driver/side_comparison.h"
#include "driver/source_lines.h"
#include "support/error.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <set>

namespace hone::driver {
namespace {

using DiagnosticKeys = std::set<std::string>;

/// Formats what no earlier side has printed, and shows errors to `repairs`.
class Diagnostics : public clang::TextDiagnosticPrinter {
public:
  Diagnostics(llvm::raw_ostream &stream, clang::DiagnosticOptions &options, const DiagnosticKeys &earlier,
              dialect::SourceRepairs &repairs)
      : TextDiagnosticPrinter(stream, options), earlier_(earlier), repairs_(repairs) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error) {
      repairs_.consider(diagnostic);
      repeated_ = false;
    } else if (level != clang::DiagnosticsEngine::Note) {
      llvm::SmallString<256> key;
      diagnostic.FormatDiagnostic(key);
      if (diagnostic.hasSourceManager())
        key += diagnostic.getLocation().printToString(diagnostic.getSourceManager());
      repeated_ = earlier_.contains(*seen.emplace(key.str()).first);
    }
    if (!repeated_)
      TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }

  DiagnosticKeys seen;

private:
  const DiagnosticKeys &earlier_;
  dialect::SourceRepairs &repairs_;
  bool repeated_ = false;
};

/// LLVM's errors in one module.
struct BackendErrors : std::exception {
  std::string text;
  bool lackLines = false;
};

/// Collects LLVM's errors. Without a handler, LLVM ends the process at the first.
struct BackendDiagnostics : llvm::DiagnosticHandler {
  explicit BackendDiagnostics(const clang::SourceManager &sources) : sources(sources) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    const std::string located = locateLlvmError(info, sources);
    llvm::raw_string_ostream stream(errors.text);
    stream << located;
    if (located.empty()) {
      errors.lackLines = true;
      llvm::DiagnosticPrinterRawOStream printer(stream << "honecc: error: ");
      info.print(printer);
      stream << '\n';
    }
    return true;
  }

  const clang::SourceManager &sources;
  BackendErrors errors;
};

class IncludedFiles : public clang::DependencyCollector {
public:
  explicit IncludedFiles(bool systemHeaders) : systemHeaders_(systemHeaders) {}

  /// Lists the source and the files of the prelude as if Clang had read them.
  void addPrecompiled(llvm::StringRef source, const Prelude &prelude) {
    addDependency(llvm::sys::path::remove_leading_dotslash(source));
    if (systemHeaders_)
      for (const std::string &file : prelude.record().includedFiles)
        addDependency(file);
  }

private:
  bool needSystemDependencies() override { return systemHeaders_; }
  void attachToASTReader(clang::ASTReader &) override {}

  bool systemHeaders_;
};

/// Drops the list of other files' kernels and variables that the host uses, which Clang makes in relocatable
/// code for its own linker. nvlink has no use for it, and it would count as taking their addresses.
void dropListOfExternals(llvm::Module &module) {
  llvm::GlobalVariable *list = module.getNamedGlobal("__clang_gpu_used_external");
  if (!list)
    return;
  llvm::removeFromUsedLists(module, [&](llvm::Constant *entry) { return entry == list; });
  list->removeDeadConstantUsers();
  list->eraseFromParent();
}

/// The code generator behind the dialect's hooks. Precompiled declarations go straight to the generator:
/// Clang loads them at any moment, and by default reports them as if it had just finished parsing one, which
/// would mislead the hooks.
class HookedGenerator : public clang::MultiplexConsumer {
public:
  HookedGenerator(std::unique_ptr<clang::ASTConsumer> hooked, clang::ASTConsumer &generator)
      : MultiplexConsumer(std::move(hooked)), generator_(generator) {}

private:
  void HandleInterestingDecl(clang::DeclGroupRef group) override { generator_.HandleInterestingDecl(group); }

  clang::ASTConsumer &generator_;
};

class GenerateAction : public clang::EmitLLVMOnlyAction {
public:
  static constexpr bool takesPrelude = true;

  GenerateAction(const Options &options, SideComparison &sides, ExternalUses &externalUses)
      : options_(options), sides_(sides), externalUses_(externalUses) {}

  bool emitsAnyOf(const Arguments &functions) {
    return llvm::any_of(functions, [&](const std::string &name) { return module()->getNamedValue(name); });
  }

  /// Runs a step on the generated module. Throws BackendErrors.
  void withModule(const clang::SourceManager &sources, const Frontend::ModuleStep &step) {
    llvm::Module *module = this->module();
    auto handler = std::make_unique<BackendDiagnostics>(sources);
    const BackendErrors &errors = handler->errors;
    module->getContext().setDiagnosticHandler(std::move(handler));
    dropListOfExternals(*module);
    try {
      step(*module);
    } catch (const Error &) {
      if (errors.text.empty())
        throw;
    }
    if (!errors.text.empty())
      throw BackendErrors(errors);
  }

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    compiler.getCodeGenOpts().DisableLLVMPasses = true;
    auto generator = EmitLLVMOnlyAction::CreateASTConsumer(compiler, file);
    if (!compiler.getLangOpts().CUDA)
      return generator;
    clang::ASTConsumer &unhooked = *generator;
    generator = sides_.watch(compiler, *getCodeGenerator(), std::move(generator));
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (!options_.optionalWarnings.empty())
      consumers.push_back(checkOptionalWarnings(options_));
    if (compiler.getLangOpts().CUDAIsDevice) {
      consumers.push_back(std::move(generator));
      consumers.push_back(dialect::markHostCode(*getCodeGenerator()));
      if (compiler.getLangOpts().GPURelocatableDeviceCode)
        consumers.push_back(findExternalUses(*getCodeGenerator(), externalUses_));
    } else {
      consumers.push_back(dialect::withGccOrder(std::move(generator)));
    }
    generator = std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    return std::make_unique<HookedGenerator>(dialect::withHooks(compiler, std::move(generator)), unhooked);
  }

  llvm::Module *module() {
    if (!module_)
      module_ = takeModule();
    return module_.get();
  }

  std::unique_ptr<llvm::Module> module_;
  const Options &options_;
  SideComparison &sides_;
  ExternalUses &externalUses_;
};

class PreprocessAction : public clang::PreprocessorFrontendAction {
public:
  static constexpr bool takesPrelude = false;

  PreprocessAction(const Options &, SideComparison &, ExternalUses &) {}

  std::string text;

private:
  void ExecuteAction() override {
    dialect::filterErrors(getCompilerInstance());
    clang::PreprocessorOutputOptions options;
    options.ShowCPP = true;
    options.ShowLineMarkers = getCompilerInstance().getPreprocessorOutputOpts().ShowLineMarkers;
    llvm::raw_string_ostream stream(text);
    clang::DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &stream, options);
  }
};

std::shared_ptr<clang::CompilerInvocation> parseArguments(const Arguments &arguments) {
  clang::DiagnosticOptions options;
  options.IgnoreWarnings = true; // Such as that -Ofast is deprecated, which g++ does not say.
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

/// Lets a source find the headers that GCC keeps beside its builtin ones, such as quadmath.h. Clang names the
/// C++ library's folders by way of GCC's own.
void addGccHeaders(clang::HeaderSearchOptions &search) {
  for (const clang::HeaderSearchOptions::Entry &folder : search.UserEntries)
    if (const auto [gcc, rest] = llvm::StringRef(folder.Path).split("/../"); rest.contains("include/c++/"))
      return search.AddPath((gcc + "/include").str(), clang::frontend::After, /*IsFramework=*/false,
                            /*IgnoreSysRoot=*/true);
}

bool editsPrelude(const clang::PreprocessorOptions &options, const Prelude &prelude) {
  return llvm::any_of(options.RemappedFileBuffers,
                      [&](const auto &edited) { return prelude.record().stamps.contains(edited.first); });
}

} // namespace

struct Frontend::State {
  template <class Action> using Finish = std::function<void(clang::CompilerInstance &, Action &)>;

  const Options &options;
  Arguments hostArguments;
  SideComparison sides;
  ExternalUses externalUses;
  DiagnosticKeys printed;
  dialect::SourceRepairs repairs;
  std::shared_ptr<IncludedFiles> files;
  Arguments userFolders;
  bool hasFinishedSide = false;

  /// Runs an action, and then `finish` with it. If LLVM's errors have no source lines, a second run with
  /// debug information looks for them.
  template <class Action> void execute(const Arguments &arguments, const Finish<Action> &finish) {
    const auto invocation = parseArguments(arguments);
    addGccHeaders(invocation->getHeaderSearchOpts());
    invocation->getDiagnosticOpts().Warnings.clear();
    if (invocation->getLangOpts().CUDAIsDevice)
      adoptHostMacros(*invocation, hostArguments);
    try {
      return repeatUntilSettled(*invocation, finish);
    } catch (BackendErrors &errors) {
      invocation->getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LimitedDebugInfo);
      try {
        if (errors.lackLines)
          repeatUntilSettled(*invocation, finish);
      } catch (const BackendErrors &located) {
        errors = located;
      }
      llvm::errs() << errors.text;
      throw StepFailed();
    }
  }

  dialect::WarningOptions warningOptions() const {
    dialect::WarningOptions warnings{.nvcc = options.languageFlags, .host = options.hostFlags};
    append(warnings.nvcc, options.cudaWarnings);
    return warnings;
  }

  /// Makes the pending edits of the source, and returns whether there were any. All sides must read the same
  /// branches of it.
  bool repair() {
    using enum dialect::SourceRepairs::Change;
    const auto change = repairs.apply();
    if (change == OtherBranch && std::exchange(hasFinishedSide, false))
      throw SidesOutdated();
    return change != None;
  }

  /// After errors that have fix-its, the action starts again in silence. So it does after any other error
  /// with a precompiled prelude, which thus changes no verdict or message.
  template <class Action>
  void repeatUntilSettled(const clang::CompilerInvocation &invocation, const Finish<Action> &finish) {
    constexpr unsigned maxAttempts = 30;
    const std::optional<Prelude> prelude =
        Action::takesPrelude ? Prelude::find(invocation, userFolders) : std::nullopt;
    bool precompiled = prelude.has_value();
    for (unsigned attempt = 1;; ++attempt) {
      clang::CompilerInstance compiler(std::make_shared<clang::CompilerInvocation>(invocation));
      std::string messages;
      llvm::raw_string_ostream stream(messages);
      stream.enable_colors(compiler.getDiagnosticOpts().ShowColors);
      auto *diagnostics = new Diagnostics(stream, compiler.getDiagnosticOpts(), printed, repairs);
      repairs.substitute(compiler.getPreprocessorOpts());
      precompiled = precompiled && !editsPrelude(compiler.getPreprocessorOpts(), *prelude);
      if (precompiled) {
        prelude->attachTo(compiler);
        files->addPrecompiled(invocation.getFrontendOpts().Inputs.front().getFile(), *prelude);
      } else {
        compiler.createVirtualFileSystem();
      }
      compiler.createDiagnostics(diagnostics);
      dialect::filterWarnings(compiler, warningOptions());
      compiler.setVerboseOutputStream(llvm::nulls()); // "1 warning generated", for each side.
      compiler.addDependencyCollector(files);

      Action action(options, sides, externalUses);
      const bool parsed = compiler.ExecuteAction(action) && diagnostics->getNumErrors() == 0;
      if (!parsed && attempt < maxAttempts && repair())
        continue;
      if constexpr (Action::takesPrelude)
        if (precompiled && (!parsed || action.emitsAnyOf(prelude->record().faultyFunctions))) {
          precompiled = false;
          continue;
        }
      printed.merge(diagnostics->seen);
      llvm::errs() << std::exchange(messages, {});
      if (parsed)
        finish(compiler, action);
      llvm::errs() << messages;
      if (!parsed || compiler.getDiagnostics().hasErrorOccurred())
        throw StepFailed();
      hasFinishedSide = true;
      return;
    }
  }
};

Frontend::Frontend(const Options &options, Arguments hostArguments)
    : state_(std::make_unique<State>(options, std::move(hostArguments))) {
  state_->files = std::make_shared<IncludedFiles>(options.dependencies.systemHeaders);
  for (llvm::StringRef flag : options.preprocessor)
    if (flag.consume_front("-isystem"))
      state_->userFolders.emplace_back(flag);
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
  state_->execute<GenerateAction>(arguments, [&](clang::CompilerInstance &compiler, GenerateAction &action) {
    action.withModule(compiler.getSourceManager(), consume);
  });
}

std::string Frontend::compile(const Arguments &arguments, const ModuleStep &prepare, Output output) {
  llvm::SmallString<0> object;
  state_->execute<GenerateAction>(arguments, [&](clang::CompilerInstance &compiler, GenerateAction &action) {
    action.withModule(compiler.getSourceManager(), [&](llvm::Module &module) {
      prepare(module);
      if (module.getContext().getDiagHandlerPtr()->HasErrors)
        return;
      embedExternalUses(module, state_->externalUses);
      compiler.getCodeGenOpts().DisableLLVMPasses = false;
      clang::emitBackendOutput(
          compiler, compiler.getCodeGenOpts(), module.getDataLayoutStr(), &module,
          output == Output::Object ? clang::Backend_EmitObj : clang::Backend_EmitAssembly,
          compiler.getVirtualFileSystemPtr(), std::make_unique<llvm::raw_svector_ostream>(object));
    });
  });
  if (state_->sides.takeRequestToRepeat())
    throw SidesOutdated();
  return std::string(object);
}

std::string Frontend::preprocess(const Arguments &arguments) {
  std::string text;
  state_->execute<PreprocessAction>(arguments,
                                    [&](auto &, PreprocessAction &action) { text = std::move(action.text); });
  return text;
}

Arguments Frontend::filesRead() const { return state_->files->getDependencies(); }

} // namespace hone::driver
