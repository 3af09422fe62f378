#include "driver/host_flags.h"

#include "driver/host_tools.h"
#include "driver/words.h"
#include "support/error.h"
#include "support/log.h"
#include "support/process.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace hone::driver {
namespace {

using llvm::StringRef;

/// Options that change layouts, calls or results in a way that Clang cannot follow. It ignores some silently.
constexpr StringRef changesMeaning =
    "-funsigned-bitfields|-fno-signed-bitfields|-fpcc-struct-return|-fno-reg-struct-return|"
    "-fsingle-precision-constant|-fnon-call-exceptions|-fleading-underscore|-fgnu-tm|-fopenacc|-fplugin=.*|"
    "-f(call-saved|call-used|fixed)-.*|-f(input|exec|wide-exec)-charset=.*|-mabi=ms|-mfpmath=.*(387|both).*|"
    "-mincoming-stack-boundary=[23]";

/// Protections that Clang lacks. A right program runs the same without them.
constexpr StringRef onlyHardens =
    "-mfunction-return=thunk(-inline)?|-fharden-.*|-fvtable-verify=(std|preinit)|"
    "-fstack-limit-.*|-fstack-protector-explicit";

struct Translation {
  /// A regular expression for the whole option.
  StringRef gcc;
  /// Clang's words, in which \1 is the first group.
  StringRef clang;
};

constexpr Translation translations[] = {
    {"-f(input|exec)-charset=[uU][tT][fF]-?8|-fwide-exec-charset=UTF-32(LE)?", ""},
    {"-fconstexpr-(ops|loop)-limit=.*", "-fconstexpr-steps=4294967295"},
    {"-fmax-errors=(.*)", "-ferror-limit=\\1"},
    {"-fstack-check(=generic|=specific)?", "-fstack-clash-protection"},
    {"-mindirect-branch=thunk(-inline)?", "-mretpoline"},
    {"-mindirect-branch=thunk-extern", "-mretpoline-external-thunk"},
    {"-mintel-syntax", "-masm=intel"},
    {"-f(no-)?sanitize=bounds-strict", "-f\\1sanitize=bounds"},
    // GCC's runtime has no handler for this check.
    {"-fsanitize=undefined", "-fsanitize=undefined -fno-sanitize=function"},
    // The versions differ in corners of mangling, where a mismatch fails to link. Libraries such as pybind11
    // compare this macro.
    {"-fabi-version=([2-9])", "-U__GXX_ABI_VERSION -D__GXX_ABI_VERSION=100\\1"},
    {"-fabi-version=([1-9][0-9])", "-U__GXX_ABI_VERSION -D__GXX_ABI_VERSION=10\\1"},
    // Clang has these names too, but for files that GCC's tools cannot read.
    {"-f(no-)?(lto|fat-lto-objects|profile-generate|profile-use|auto-profile)(=.*)?", ""},
    // These report on steps of the driver, which is not run.
    {"-save-temps.*|-v|-time|-ftime-report", ""},
};

llvm::Regex whole(StringRef pattern) { return {("^(" + pattern + ")$").str()}; }

/// Each option with the words that are its value.
std::vector<Arguments> groupWords(const Arguments &words) {
  std::vector<Arguments> options;
  bool wantsValue = false;
  for (const std::string &word : words) {
    if (!options.empty() && (wantsValue || !word.starts_with('-')))
      options.back().push_back(word);
    else if (StringRef list = word; list.consume_front("-fsanitize="))
      for (const StringRef check : llvm::split(list, ','))
        options.push_back({"-fsanitize=" + check.str()});
    else
      options.push_back({word});
    wantsValue = !wantsValue && word.starts_with("-X");
  }
  return options;
}

std::optional<Arguments> translate(const std::string &option) {
  for (const auto &[gcc, clang] : translations)
    if (whole(gcc).match(option))
      return clang.empty() ? Arguments() : splitWords(llvm::Regex(gcc).sub(clang, option));
  return std::nullopt;
}

/// Whether Clang makes one compilation of these options.
bool clangTakes(const Arguments &flags) {
  Arguments arguments = {HONE_CLANG};
  append(arguments, flags);
  append(arguments, {"-x", "c++", "/dev/null"});
  clang::DiagnosticOptions options;
  clang::DiagnosticConsumer counter;
  const auto diagnostics = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), options, &counter, /*ShouldOwnClient=*/false);
  const auto invocation = clang::createInvocation(
      llvm::map_to_vector(arguments, std::mem_fn(&std::string::c_str)), {.Diags = diagnostics});
  if (!invocation)
    return false;
  // Only the target knows the names of processors.
  const llvm::IntrusiveRefCntPtr target =
      clang::TargetInfo::CreateTargetInfo(*diagnostics, invocation->getTargetOpts());
  return target && counter.getNumErrors() == 0;
}

/// Fails with the host compiler's own message, as nvcc does for a mistyped option.
void checkWithHostCompiler(const Options &options) {
  const TemporaryFolder dumps;
  Command command{.arguments = {hostCompiler(options, Language::Cxx)}};
  append(command.arguments, options.hostFlags);
  append(command.arguments,
         {"-E", "-x", "c++", "-fpreprocessed", "/dev/null", "-o", dumps.path() / "empty.ii"});
  if (const auto [status, messages] = runCaptured(command, Streams::Both); status != 0) {
    fmt::print(stderr, "{}", messages);
    throw StepFailed(status);
  }
}

/// Has ThreadSanitizer leave calls of memset and its kin alone. The runtime of GCC 12 intercepts those, and
/// has no __tsan_memset.
void configureThreadSanitizer() {
  if (llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup("tsan-instrument-memintrinsics"))
    option->addOccurrence(0, option->ArgStr, "false");
}

Arguments translateAll(const Options &options) {
  std::vector<Arguments> candidates;
  Arguments all;
  for (Arguments &option : groupWords(options.hostFlags)) {
    const std::string name = option.front();
    if (const std::optional<Arguments> translated = translate(name))
      option = *translated;
    else if (whole(changesMeaning).match(name))
      fail("{} changes what host code does, and Clang, which compiles that of a CUDA source, cannot follow "
           "it; move that code to a .cpp file, or add --hone-fallback",
           name);
    else if (whole(onlyHardens).match(name))
      fmt::print(stderr, "honecc: warning: {} does not protect the host code of a CUDA source\n", name);
    if (name == "-fsanitize=thread")
      configureThreadSanitizer();
    append(all, candidates.emplace_back(std::move(option)));
  }
  if (all.empty() || clangTakes(all))
    return all;

  checkWithHostCompiler(options);
  Arguments kept;
  for (const Arguments &option : candidates) {
    Arguments longer = kept;
    append(longer, option);
    if (clangTakes(longer))
      kept = std::move(longer);
    else
      log("leaving out {}, which Clang lacks", joinWords(option));
  }
  return kept;
}

} // namespace

const Arguments &hostFlagsForClang(const Options &options) {
  static std::map<Arguments, Arguments> answers;
  if (!answers.contains(options.hostFlags))
    answers.emplace(options.hostFlags, translateAll(options));
  return answers.at(options.hostFlags);
}

} // namespace hone::driver
