#include "driver/precompile.h"

#include "dialect/hooks.h"
#include "driver/header_record.h"

#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>

namespace hone::driver {
namespace {

using namespace clang;
namespace vfs = llvm::vfs;

/// Stamps each path before Clang reads it.
class StampingFiles : public vfs::ProxyFileSystem {
public:
  explicit StampingFiles(HeaderRecord &record) : ProxyFileSystem(filesWithHeader({})), record_(record) {}

private:
  llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
    return ProxyFileSystem::status(stamped(path));
  }
  bool exists(const Twine &path) override { return ProxyFileSystem::exists(stamped(path)); }
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    return ProxyFileSystem::openFileForRead(stamped(path));
  }

  std::string stamped(const Twine &path) {
    std::string text = path.str();
    if (!record_.stamps.contains(text))
      record_.stamps[text] = stampOf(text);
    return text;
  }

  HeaderRecord &record_;
};

class DirectiveWatcher : public PPCallbacks {
public:
  DirectiveWatcher(HeaderRecord &record, const SourceManager &sources) : record_(record), sources_(sources) {}

private:
  void InclusionDirective(SourceLocation, const Token &, StringRef name, bool, CharSourceRange,
                          OptionalFileEntryRef, StringRef, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    record_.searchedNames.emplace(name);
  }
  void HasInclude(SourceLocation, StringRef name, bool, OptionalFileEntryRef,
                  SrcMgr::CharacteristicKind) override {
    record_.searchedNames.emplace(name);
  }
  void PragmaDirective(SourceLocation place, PragmaIntroducerKind) override {
    StringRef rest =
        sources_.getFilename(place).ends_with("/__hone/cuda.h") ? sources_.getCharacterData(place) : "";
    if (rest.consume_front("#pragma pop_macro(\""))
      record_.shieldedMacros.emplace(rest.split('"').first);
  }

  HeaderRecord &record_;
  const SourceManager &sources_;
};

/// Refuses to precompile a header that draws any diagnostic, so that this is given every time.
class RefuseOnDiagnostic : public DiagnosticConsumer {
public:
  explicit RefuseOnDiagnostic(HeaderRecord &record) : record_(record) {}

private:
  void HandleDiagnostic(DiagnosticsEngine::Level, const Diagnostic &diagnostic) override {
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    if (record_.refusal.empty())
      record_.refusal = "they cause a diagnostic: " + text.str().str();
  }

  HeaderRecord &record_;
};

/// Empties two lists whose every entry Clang would load in each compilation, only to pass over it.
class ListTrimmer : public SemaConsumer {
  void InitializeSema(Sema &sema) override { sema_ = &sema; }

  void HandleTranslationUnit(ASTContext &) override {
    // It never warns of what is unused in a system header.
    auto &unused = sema_->UnusedFileScopedDecls;
    if (const auto first = unused.begin(nullptr, /*LocalOnly=*/true); first != unused.end())
      unused.erase(first, unused.end());
    // It looks for deferred errors starting from the functions that are certain to be emitted.
    sema_->DeclsToCheckForDeferredDiags.remove_if([&](const Decl *declaration) {
      const auto *function = dyn_cast<FunctionDecl>(declaration);
      return function &&
             sema_->getEmissionStatus(function, /*Final=*/true) != Sema::FunctionEmissionStatus::Emitted;
    });
  }

  Sema *sema_ = nullptr;
};

struct AllFiles : DependencyCollector {
  bool needSystemDependencies() override { return true; }
};

class PrecompileAction : public ASTFrontendAction {
public:
  explicit PrecompileAction(HeaderRecord &record) : record_(record) {}

  const std::shared_ptr<PCHBuffer> header = std::make_shared<PCHBuffer>();

private:
  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<DirectiveWatcher>(record_, compiler.getSourceManager()));
    std::vector<std::unique_ptr<ASTConsumer>> writers;
    writers.push_back(std::make_unique<ListTrimmer>());
    writers.push_back(std::make_unique<PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), precompiledHeaderPath, "", header,
        compiler.getCodeGenOpts(), ArrayRef<std::shared_ptr<ModuleFileExtension>>()));
    return dialect::withHooks(compiler, std::make_unique<MultiplexConsumer>(std::move(writers)));
  }

  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    CompilerInstance &compiler = getCompilerInstance();
    record_.identifiers = " ";
    for (const auto &identifier : compiler.getPreprocessor().getIdentifierTable())
      record_.identifiers.append(identifier.getKey()).push_back(' ');
    noteWhatIsNotSaved(compiler.getSema());
  }

  void noteWhatIsNotSaved(const Sema &sema) {
    ASTContext &context = sema.getASTContext();
    if (!context.CUDADeviceVarODRUsedByHost.empty() || !context.CUDAExternalDeviceDeclODRUsedByHost.empty())
      record_.refusal = "their host code uses a device variable";
    ASTNameGenerator names(context);
    for (const auto &[function, diagnostics] : sema.DeviceDeferredDiags)
      if (!diagnostics.empty() && !function->isDependentContext()) {
        record_.faultyFunctions.push_back(names.getName(function));
        if (isa<CXXConstructorDecl, CXXDestructorDecl>(*function))
          llvm::append_range(record_.faultyFunctions, names.getAllManglings(function));
      }
  }

  HeaderRecord &record_;
};

} // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> filesWithHeader(std::string_view header) {
  const auto inMemory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  inMemory->addFileNoOwn(precompiledSourcePath, 0, llvm::MemoryBufferRef("", precompiledSourcePath));
  if (!header.empty())
    inMemory->addFile(precompiledHeaderPath, 0,
                      llvm::MemoryBuffer::getMemBuffer(header, "", /*RequiresNullTerminator=*/false));
  auto files = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(vfs::getRealFileSystem());
  files->pushOverlay(inMemory);
  return files;
}

std::string precompile(const CompilerInvocation &invocation) {
  HeaderRecord record;
  PrecompileAction action(record);
  CompilerInstance compiler(std::make_shared<CompilerInvocation>(invocation));
  compiler.getLangOpts().PCHInstantiateTemplates = true;
  compiler.createVirtualFileSystem(llvm::makeIntrusiveRefCnt<StampingFiles>(record));
  compiler.createDiagnostics(new RefuseOnDiagnostic(record));
  compiler.setVerboseOutputStream(llvm::nulls());
  const auto files = std::make_shared<AllFiles>();
  compiler.addDependencyCollector(files);
  if ((!compiler.ExecuteAction(action) || !action.header->IsComplete) && record.refusal.empty())
    record.refusal = "Clang wrote no header";
  llvm::copy_if(files->getDependencies(), std::back_inserter(record.includedFiles),
                [](StringRef file) { return file != precompiledSourcePath; });
  // Clang saves absolute paths, so such a file would change its name in messages and debug information.
  if (llvm::any_of(record.includedFiles, [](StringRef file) { return !file.starts_with('/'); }))
    record.refusal = "one of them is found by a relative path";
  const auto &bytes = action.header->Data;
  return record.pack(record.refusal.empty() ? std::string_view(bytes.data(), bytes.size()) : "");
}

} // namespace hone::driver
