#include "driver/build.h"

#include "driver/words.h"
#include "support/error.h"
#include "support/process.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <csignal>
#include <unistd.h>

namespace hone::driver {

ToolkitVersion ToolkitVersion::of(const Toolkit &toolkit) {
  const MemoryFile output;
  runProcess({.arguments = {toolkit.tool("ptxas"), "--version"},
              .descriptors = {{STDOUT_FILENO, output.descriptor()}}});
  const std::string text = output.read();
  llvm::StringRef rest = llvm::StringRef(text).split(", V").second;
  ToolkitVersion version;
  for (unsigned *part : {&version.major, &version.minor, &version.build})
    if (!rest.consumeInteger(10, *part))
      rest.consume_front(".");
  if (version.major != 13)
    fail("the toolkit in {} is not CUDA 13; install CUDA 13 and set CUDA_HOME to its folder",
         toolkit.root.string());
  return version;
}

Build::Build(Options parsed)
    : options(std::move(parsed)), toolkit(Toolkit::find()), cudaVersion(ToolkitVersion::of(toolkit)),
      targets(resolveTargets(options.architectures)) {}

bool Build::announce(Arguments step, const Arguments &flags) const {
  append(step, flags);
  if (options.verbose || options.dryRun)
    fmt::print(stderr, "#$ {}\n", joinWords(step));
  return !options.dryRun;
}

void Build::run(const Arguments &command) const {
  if (!announce(command))
    return;
  const int status = runProcess({.arguments = command});
  if (status > 128 && status < 128 + NSIG)
    fail("{} was ended by signal {}", command.front(), status - 128);
  if (status != 0)
    throw StepFailed(status);
}

std::string Build::temporary(std::string_view name) {
  return scratch_.path() / fmt::format("{}-{}", ++temporaries_, name);
}

void Build::write(const std::string &path, std::string_view contents) const {
  if (options.dryRun)
    return;
  if (path != "-")
    writeFileAtomically(path, contents);
  else if (std::fwrite(contents.data(), 1, contents.size(), stdout) != contents.size() ||
           std::fflush(stdout) != 0)
    fail("cannot write to standard output");
}

void Build::keep(const std::string &name, std::string_view contents) const {
  if (options.keep)
    write(std::filesystem::path(options.keepFolder) / name, contents);
}

Arguments Build::preprocessorFlags() const {
  std::set<unsigned> capabilities;
  for (const Target &target : targets)
    capabilities.insert(10 * target.virtualArchitecture.capability);
  Arguments flags = {
      "-D__NVCC__",
      "-D__HONE__",
      fmt::format("-D__CUDA_ARCH_LIST__={}", fmt::join(capabilities, ",")),
      fmt::format("-D__CUDACC_VER_MAJOR__={}", cudaVersion.major),
      fmt::format("-D__CUDACC_VER_MINOR__={}", cudaVersion.minor),
      fmt::format("-D__CUDACC_VER_BUILD__={}", cudaVersion.build),
      fmt::format("-D__CUDA_API_VER_MAJOR__={}", cudaVersion.major),
      fmt::format("-D__CUDA_API_VER_MINOR__={}", cudaVersion.minor),
      "-D__NVCC_DIAG_PRAGMA_SUPPORT__",
  };
  if (options.perThreadStream)
    flags.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
  append(flags, options.preprocessor);
  append(flags, {"-isystem", toolkit.includeFolder(), "-isystem", toolkit.includeFolder() / "cccl"});
  return flags;
}

Arguments Build::toolkitLibraryFlags() const {
  return {"-L" + (toolkit.libraryFolder() / "stubs").string(), "-L" + toolkit.libraryFolder().string()};
}

} // namespace hone::driver
