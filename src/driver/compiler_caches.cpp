#include "driver/compiler_caches.h"

#include "driver/build.h"
#include "driver/command_line.h"
#include "driver/words.h"
#include "gpu/toolkit_stand_in.h"
#include "support/environment.h"
#include "support/error.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <fstream>
#include <unistd.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

using llvm::StringRef;

constexpr StringRef cachedCommand = "--hone-cached=", uncachedCommand = "--hone-uncached=";

/// Whether `program` has started us, also by way of scripts that wrap nvcc, such as Kokkos's.
bool isRunBy(std::string_view program) {
  constexpr unsigned mostWrappers = 3;
  pid_t process = getppid();
  for (unsigned depth = 0; depth <= mostWrappers; ++depth) {
    std::error_code ignored;
    if (fs::read_symlink(fmt::format("/proc/{}/exe", process), ignored).filename() == program)
      return true;
    std::ifstream status(fmt::format("/proc/{}/status", process));
    for (std::string line; std::getline(status, line);)
      if (StringRef parent = line; parent.consume_front("PPid:"))
        parent.trim().getAsInteger(10, process);
  }
  return false;
}

/// The arguments without those that sccache has added.
std::optional<Arguments> withoutRequestForSteps(Arguments arguments) {
  if (arguments.size() < 2 || arguments.back() != "--keep" || arguments.end()[-2] != "--dryrun")
    return std::nullopt;
  arguments.resize(arguments.size() - 2);
  if (arguments.size() >= 2 && arguments.end()[-2] == "--keep-dir")
    arguments.resize(arguments.size() - 2);
  return arguments;
}

/// Whether the command makes one file, from nothing but a source and its headers.
bool isCacheable(const Options &options) {
  const auto writesNotes = [](StringRef flag) { return flag.ends_with("coverage"); };
  return options.goal >= Goal::Object && options.goal < Goal::Preprocessed && options.inputs.size() == 1 &&
         !options.output.empty() && llvm::none_of(options.hostFlags, writesNotes);
}

/// The arguments as one word. It is in hexadecimal, since sccache expands variables in a step, and splits it
/// at line ends.
std::string encode(const Arguments &arguments) {
  return llvm::toHex(llvm::join(arguments, StringRef("\0", 1)));
}

Arguments decode(StringRef text) {
  std::string joined;
  if (!llvm::tryGetFromHex(text, joined))
    fail("the step that sccache has run is damaged");
  const auto words = llvm::split(joined, '\0');
  return {words.begin(), words.end()};
}

} // namespace

bool isRunByCompilerCache() { return isRunBy("ccache") || isRunBy("sccache"); }

bool isSccacheAskingForSteps(const Arguments &arguments) {
  return withoutRequestForSteps(arguments) && isRunBy("sccache");
}

void printStepForSccache(Arguments arguments) {
  arguments = withoutRequestForSteps(std::move(arguments)).value_or(Arguments());
  const Options options = parseCommandLine(arguments);
  const gpu::Toolkit toolkit = gpu::Toolkit::find();
  const ToolkitVersion version = ToolkitVersion::of(toolkit);
  // sccache passes over a step without this macro. Its value makes the toolkit part of the key.
  Arguments step = {installPrefix() / "lib/hone/sccache/c++",
                    fmt::format("-D__NVCC__={}.{}.{}", version.major, version.minor, version.build)};
  // This word brings into the key what the command takes from files of options.
  const std::string allOptions = encode(options.wordsForEachSource) + encode(options.hostFlags);
  if (isCacheable(options))
    append(step, {fmt::format("--hone-key={:x}", llvm::xxh3_64bits(allOptions)),
                  cachedCommand.str() + encode(arguments), "-x", "c++", "-c", options.inputs.front().path,
                  "-o", fs::path(options.outputFolder) / options.output});
  else // It runs a step with -E every time.
    append(step, {uncachedCommand.str() + encode(arguments), "-E"});
  fmt::print(stderr, "#$ PATH={}\n#$ CUDA_HOME={}\n#$ {}\n", environmentValue("PATH").value_or(""),
             gpu::chosenToolkitStandIn().value_or(toolkit.root).string(), joinWords(step));
}

bool isStepForSccache(std::string_view program) { return program.ends_with("/sccache/c++"); }

Arguments commandOfStep(const Arguments &arguments) {
  for (StringRef word : arguments) {
    if (word.consume_front(uncachedCommand))
      return decode(word);
    if (!word.consume_front(cachedCommand))
      continue;
    if (!llvm::is_contained(arguments, "-E"))
      return decode(word);
    Options options = parseCommandLine(decode(word));
    append(options.wordsForEachSource, {"-E", options.inputs.at(0).path});
    return options.wordsForEachSource;
  }
  return {};
}

} // namespace hone::driver
