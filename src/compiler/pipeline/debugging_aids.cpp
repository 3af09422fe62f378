#include "compiler/pipeline/debugging_aids.h"

#include "support/environment.h"
#include "support/error.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Verifier.h>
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

bool isBroken(const Function &function, raw_ostream &problems) {
  if (function.isDeclaration() || !verifyFunction(function, &problems))
    return false;
  problems << "\nin " << function.getName();
  return true;
}

bool isBroken(const Any &unit, raw_ostream &problems) {
  if (const auto *function = any_cast<const Function *>(&unit))
    return isBroken(**function, problems);
  if (const auto *loop = any_cast<const Loop *>(&unit))
    return isBroken(*(*loop)->getHeader()->getParent(), problems);
  if (const auto *component = any_cast<const LazyCallGraph::SCC *>(&unit))
    return any_of(**component,
                  [&](LazyCallGraph::Node &node) { return isBroken(node.getFunction(), problems); });
  return verifyModule(*any_cast<const Module *>(unit), &problems);
}

void verify(const Any &unit, const Twine &blame) {
  std::string problems;
  if (raw_string_ostream stream(problems); isBroken(unit, stream))
    report_fatal_error(blame + ": " + StringRef(problems).trim());
}

} // namespace

void applyLlvmOptions() {
  static std::once_flag applied;
  std::call_once(applied, [] {
    if (const auto text = environmentValue("HONE_LLVM_OPTIONS"))
      parseOptions(*text);
  });
}

void verifyAfterEachPass(const Module &module, PassInstrumentationCallbacks &callbacks) {
  verify(&module, "the IR is invalid before the first pass");
  callbacks.registerAfterPassCallback(
      [&callbacks](StringRef className, const Any &unit, const PreservedAnalyses &) {
        // These only run other passes, after each of which the unit was verified.
        if (className.contains("PassManager") || className.contains("PassAdaptor"))
          return;
        const StringRef name = callbacks.getPassNameForClassName(className);
        verify(unit, "the pass " + (name.empty() ? className : name) + " has left invalid IR");
      });
}

DebuggingAids::DebuggingAids(const Module &module, PassInstrumentationCallbacks &callbacks)
    : gate_(module.getContext()) {
  printer_.registerCallbacks(callbacks);
  gate_.registerCallbacks(callbacks);
  if (verifiesEach)
    verifyAfterEachPass(module, callbacks);
}

} // namespace hone::pipeline
