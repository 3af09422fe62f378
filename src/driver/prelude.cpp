// One header serves many command lines, because its key holds only the macros and include folders that can
// affect it. Which those are, a header's own record tells: the search starts with the usual ones, and adds
// those that the header it finds has met, until there are no more.

#include "driver/prelude.h"

#include "driver/precompile.h"
#include "protocol/messages.h"
#include "support/error.h"
#include "support/log.h"

#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/ranges.h>

#include <dlfcn.h>

namespace hone::driver {
namespace {

using namespace clang;
using Folder = HeaderSearchOptions::Entry;

std::string macroName(StringRef definition) {
  return definition.substr(0, definition.find_first_of("=( ")).str();
}

bool isOurs(StringRef include) { return include.starts_with("__hone/"); }

/// Guesses whether the headers test this macro. That saves making a header that would turn out to lack it.
bool isLikelyTested(StringRef macro) {
  return (macro.starts_with('_') && macro != "__CUDA_ARCH_LIST__") || macro.starts_with("CUDA_") ||
         macro == "NDEBUG";
}

/// The macros and folders of a command line, divided into those in the header and those left out.
class Selection {
public:
  Selection(const CompilerInvocation &invocation, const Arguments &userFolders) : invocation_(invocation) {
    for (const auto &[definition, undefines] : invocation.getPreprocessorOpts().Macros)
      if (const std::string name = macroName(definition); isLikelyTested(name))
        macros.insert(name);
    std::multiset<std::string> unmatched(userFolders.begin(), userFolders.end());
    for (const auto &[index, folder] : llvm::enumerate(folders()))
      if (folder.Group == frontend::Angled ||
          (folder.Group == frontend::Quoted && !StringRef(folder.Path).contains("/__hone/")) ||
          (folder.Group == frontend::System && unmatched.extract(folder.Path)))
        foldersLeftOut_.insert(index);
  }

  /// Adds the macros and folders that the header of `record` has used. Returns whether any was new.
  bool grow(const HeaderRecord &record) {
    const size_t added = std::erase_if(foldersLeftOut_, [&](size_t index) {
      return record.searches(folders()[index].Path) && !isIgnored(folders()[index]);
    });
    // A header of the user's may well ask for a name such as N.
    readsUserFolder_ |= added > 0;
    const size_t before = macros.size();
    for (const auto &[definition, undefines] : invocation_.getPreprocessorOpts().Macros)
      if (const std::string name = macroName(definition);
          record.mentions(name) && (readsUserFolder_ || !record.shieldedMacros.contains(name)))
        macros.insert(name);
    return added + macros.size() > before;
  }

  /// What is left of the command line without the source, and without all else that cannot affect the header.
  CompilerInvocation headerInvocation() const {
    CompilerInvocation result(invocation_);
    PreprocessorOptions &preprocessor = result.getPreprocessorOpts();
    std::erase_if(preprocessor.Macros,
                  [&](const auto &macro) { return !macros.contains(macroName(macro.first)); });
    std::erase_if(preprocessor.Includes, std::not_fn(isOurs));
    preprocessor.SourceDateEpoch.reset();
    std::vector<Folder> &kept = result.getHeaderSearchOpts().UserEntries;
    for (const size_t index : llvm::reverse(foldersLeftOut_))
      kept.erase(kept.begin() + index);

    FrontendInputFile &source = result.getFrontendOpts().Inputs.front();
    source = {precompiledSourcePath, source.getKind()};
    result.getLangOpts().CUID.clear();
    CodeGenOptions &generation = result.getCodeGenOpts();
    for (std::string *text :
         {&generation.MainFileName, &generation.CudaGpuBinaryFileName, &generation.DebugCompilationDir,
          &generation.CoverageCompilationDir, &generation.CoverageDataFile, &generation.CoverageNotesFile})
      text->clear();
    // Warnings are off in system headers, and these are all such.
    result.getDiagnosticOpts() = DiagnosticOptions();
    result.getDiagnosticOpts().ErrorLimit = 1;
    return result;
  }

  std::set<std::string> macros;

private:
  const std::vector<Folder> &folders() const { return invocation_.getHeaderSearchOpts().UserEntries; }

  /// Whether Clang ignores this -I, as g++ does for a folder that is also one of the system's.
  bool isIgnored(const Folder &folder) const {
    return folder.Group == frontend::Angled && llvm::any_of(folders(), [&](const Folder &other) {
             return other.Group == frontend::System && llvm::sys::fs::equivalent(folder.Path, other.Path);
           });
  }

  const CompilerInvocation &invocation_;
  /// The positions of the folders that the header is made without.
  std::set<size_t> foldersLeftOut_;
  bool readsUserFolder_ = false;
};

bool suitsPrecompiling(const CompilerInvocation &invocation) {
  const PreprocessorOptions &preprocessor = invocation.getPreprocessorOpts();
  const HeaderSearchOptions &search = invocation.getHeaderSearchOpts();
  return !preprocessor.Includes.empty() && isOurs(preprocessor.Includes.front()) &&
         preprocessor.MacroIncludes.empty() && preprocessor.ImplicitPCHInclude.empty() &&
         search.VFSOverlayFiles.empty() && search.SystemHeaderPrefixes.empty() &&
         !llvm::is_contained(invocation.getDiagnosticOpts().Warnings, "system-headers");
}

std::string keyOf(const CompilerInvocation &invocation) {
  Dl_info clangLibrary{};
  dladdr(reinterpret_cast<void *>(&getClangFullVersion), &clangLibrary);
  return protocol::digestOf(fmt::format("{}\n{}\n{}\n{}", stampOf("/proc/self/exe"),
                                        stampOf(clangLibrary.dli_fname), getClangFullVersion(),
                                        fmt::join(invocation.getCC1CommandLine(), "\n")));
}

} // namespace

Prelude::Prelude(cache::HeaderCache::Contents contents)
    : header_(std::move(contents)), record_(HeaderRecord::unpack(header_.bytes)) {}

std::optional<Prelude> Prelude::findOrMake(const CompilerInvocation &invocation) {
  const cache::HeaderCache cache = cache::HeaderCache::open();
  const std::string key = keyOf(invocation);
  std::optional<Prelude> prelude;
  const auto load = [&] {
    if (auto contents = cache.find(key))
      if (Prelude found(std::move(*contents)); found.record_.isCurrent())
        prelude = std::move(found);
    return prelude.has_value();
  };
  const auto make = [&] {
    log("precompiling the CUDA headers as {}", key);
    const auto bytes = std::make_shared<std::string>(precompile(invocation));
    prelude = Prelude({bytes, *bytes});
    try {
      if (!prelude->record_.isUnsettled())
        cache.store(key, *bytes);
    } catch (const Error &error) {
      log("{}", error.what());
    }
  };
  if (load())
    return prelude;
  if (!cache.hasRoom())
    log("not precompiling the CUDA headers: the cache is full, read-only or not private");
  else
    cache.takeTurn(key, [&] {
      if (!load())
        make();
    });
  return prelude;
}

std::optional<Prelude> Prelude::find(const CompilerInvocation &invocation, const Arguments &userFolders) {
  if (!suitsPrecompiling(invocation))
    return std::nullopt;
  Selection selection(invocation, userFolders);
  std::optional<Prelude> prelude;
  do
    prelude = findOrMake(selection.headerInvocation());
  while (prelude && selection.grow(prelude->record_));
  if (!prelude)
    return std::nullopt;
  if (const std::string &refusal = prelude->record_.refusal; !refusal.empty()) {
    log("reading the CUDA headers as text: {}", refusal);
    return std::nullopt;
  }
  prelude->macros_ = std::move(selection.macros);
  return prelude;
}

void Prelude::attachTo(CompilerInstance &compiler) const {
  PreprocessorOptions &options = compiler.getPreprocessorOpts();
  options.ImplicitPCHInclude = precompiledHeaderPath;
  // Clang's own checks would refuse any other command line, and miss a header that hides another.
  options.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
  // It would define these again, though the headers may have changed them.
  std::erase_if(options.Macros, [&](const auto &macro) { return macros_.contains(macroName(macro.first)); });
  std::erase_if(options.Includes, isOurs);
  compiler.createVirtualFileSystem(filesWithHeader(header_.bytes));
}

} // namespace hone::driver
