#include "compiler/pipeline/pass_log.h"

#include "compiler/ir/remarks.h"
#include "support/environment.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

const std::optional<std::string> &logPath() {
  static const std::optional<std::string> path = environmentValue("HONE_PASS_LOG");
  return path;
}

/// One write for each line, as several compilers may share the file.
void append(StringRef pass, const Function &function) {
  std::error_code error;
  raw_fd_ostream file(*logPath(), error, sys::fs::OF_Append);
  if (error)
    return function.getContext().emitError("cannot write " + *logPath() + ": " + error.message());
  file << (pass + " " + function.getName() + "\n").str();
}

hash_code fingerprint(const Function &function) {
  return hash_combine(StructuralHash(function, /*DetailedHash=*/true),
                      function.getAttributes().getRawPointer());
}

} // namespace

bool runLogged(StringRef name, Function &function, function_ref<bool()> pass) {
  const bool changed = pass();
  if (changed && logPath())
    append(name, function);
  return changed;
}

bool runLogged(StringRef name, Module &module, function_ref<bool()> pass) {
  if (!logPath())
    return pass();
  StringMap<hash_code> before;
  for (const Function &function : module)
    before[function.getName()] = fingerprint(function);
  const bool changed = pass();
  for (const Function &function : module)
    if (!function.isDeclaration() && before.lookup(function.getName()) != fingerprint(function))
      append(name, function);
  return changed;
}

} // namespace hone::pipeline
