#include "compiler/pipeline/debugging_aids.h"

#include "support/environment.h"
#include "support/error.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <mutex>

using namespace llvm;

namespace hone::pipeline {
namespace {

#ifdef HONE_CHECKED
bool verifiesEach = true;
#else
bool verifiesEach = false;
#endif

void parseOptions(const std::string &text) {
  BumpPtrAllocator storage;
  StringSaver saver(storage);
  SmallVector<const char *> words = {"HONE_LLVM_OPTIONS"};
  cl::TokenizeGNUCommandLine(text, saver, words);
  // This one is opt's own, and not the library's.
  const size_t count = words.size();
  erase_if(words, [](StringRef word) { return word.ltrim('-') == "verify-each"; });
  verifiesEach |= words.size() < count;
  std::string problems;
  if (raw_string_ostream stream(problems);
      !cl::ParseCommandLineOptions(words.size(), words.data(), "", &stream))
    fail("{}", StringRef(problems).split('\n').first.split("  Try: ").first.str());
}

} // namespace

void applyLlvmOptions() {
  static std::once_flag applied;
  std::call_once(applied, [] {
    if (const auto text = environmentValue("HONE_LLVM_OPTIONS"))
      parseOptions(*text);
  });
}

DebuggingAids::DebuggingAids(LLVMContext &context, PassInstrumentationCallbacks &callbacks,
                             ModuleAnalysisManager &modules)
    : gate_(context) {
  printer_.registerCallbacks(callbacks);
  gate_.registerCallbacks(callbacks);
  if (verifiesEach)
    verifier_.registerCallbacks(callbacks, &modules);
}

} // namespace hone::pipeline
