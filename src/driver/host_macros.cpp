#include "driver/host_macros.h"

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace hone::driver {
namespace {

using namespace clang;

/// From each name to its definition, as -D takes it.
using Macros = std::map<std::string, std::string>;

/// The macros that a source begins with, other than CUDA's and those that tell what the language has.
Macros initialMacros(const CompilerInvocation &invocation) {
  CompilerInstance compiler(std::make_shared<CompilerInvocation>(invocation));
  compiler.getDependencyOutputOpts() = {};
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(new IgnoringDiagConsumer);
  if (!compiler.createTarget())
    return {};
  compiler.createFileManager();
  compiler.createSourceManager();
  compiler.createPreprocessor(TU_Complete);
  Macros macros;
  for (StringRef line : llvm::split(compiler.getPreprocessor().getPredefines(), '\n')) {
    if (line.consume_front("#undef ")) {
      macros.erase(line.str());
    } else if (line.consume_front("#define ")) {
      const auto [head, body] = line.split(' ');
      const StringRef name = head.split('(').first;
      if (!name.contains("CUDA") && !name.starts_with("__cpp") && !name.starts_with("__STDC"))
        macros[name.str()] = (head + "=" + body).str();
    }
  }
  return macros;
}

} // namespace

void adoptHostMacros(CompilerInvocation &device, const Arguments &hostArguments) {
  // What is wrong with the host's options is reported if its side is compiled.
  DiagnosticOptions options;
  const auto silence =
      CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), options, new IgnoringDiagConsumer);
  const auto host = createInvocation(llvm::map_to_vector(hostArguments, std::mem_fn(&std::string::c_str)),
                                     {.Diags = silence, .RecoverOnError = true});
  Macros wanted = host ? initialMacros(*host) : Macros();
  if (wanted.empty())
    return;
  PreprocessorOptions &preprocessor = device.getPreprocessorOpts();
  for (const auto &[name, definition] : initialMacros(device)) {
    if (const auto same = wanted.find(name); same != wanted.end() && same->second == definition)
      wanted.erase(same);
    else
      preprocessor.addMacroUndef(name);
  }
  for (const std::string &definition : llvm::make_second_range(wanted))
    preprocessor.addMacroDef(definition);
}

} // namespace hone::driver
