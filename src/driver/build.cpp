#include "driver/build.h"

#include "driver/words.h"
#include "gpu/toolkit_stand_in.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/process.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <csignal>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

bool isListSyntax(char letter) { return std::string_view(",\"[]\\").find(letter) != std::string_view::npos; }

void check(const Arguments &command, int status) {
  if (status > 128 && status < 128 + NSIG)
    fail("{} was ended by signal {}", command.front(), status - 128);
  if (status != 0)
    throw StepFailed(status);
}

} // namespace

ToolkitVersion ToolkitVersion::of(const gpu::Toolkit &toolkit) {
  const std::string text =
      runCaptured({.arguments = {toolkit.tool("ptxas"), "--version"}}, Streams::Output).text;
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
    : options(std::move(parsed)), toolkit(gpu::Toolkit::find()), cudaVersion(ToolkitVersion::of(toolkit)),
      targets(resolveTargets(options.architectures)) {}

bool Build::announce(Arguments step, const Arguments &flags) const {
  append(step, flags);
  times.begin(step);
  if (options.verbose || (options.dryRun && !options.clean))
    fmt::print(stderr, "#$ {}\n", joinWords(step));
  return !options.dryRun;
}

void Build::run(const Arguments &command, const std::string &output) const {
  if (announce(command))
    check(command, runProcess({.arguments = command}));
  else if (!output.empty())
    write(output, {});
}

std::string Build::runQuietly(const Arguments &command,
                              const std::function<std::string(const std::string &)> &explain) const {
  if (!announce(command))
    return {};
  const auto [status, messages] = runCaptured({.arguments = command}, Streams::Both);
  if (status != 0)
    fmt::print(stderr, "{}{}", messages, explain ? explain(messages) : "");
  check(command, status);
  return messages;
}

std::string Build::temporary(std::string_view name) {
  std::string plain(name);
  std::ranges::replace_if(plain, isListSyntax, '_');
  return scratch_.path() / fmt::format("{}-{}", ++temporaries_, plain);
}

std::string Build::withPlainName(const std::string &path) {
  if (std::ranges::none_of(path, isListSyntax))
    return path;
  const std::string link = temporary(fs::path(path).filename().native());
  fs::create_symlink(fs::absolute(path), link);
  return link;
}

void Build::write(const std::string &path, std::string_view contents) const {
  if (std::error_code ignored; options.clean && fs::is_regular_file(path, ignored) && path != "-")
    fs::remove(path);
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
    write(fs::path(options.keepFolder) / name, contents);
}

void Build::noteExplanation(pipeline::DeviceCode &code) const {
  if (code.explanation)
    explanations.emplace_back(std::move(*code.explanation)).ptx = code.ptx;
}

Arguments Build::preprocessorFlags() const {
  std::set<unsigned> capabilities;
  for (const CodeTarget &target : targets)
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
  // This folder stands for the toolkit's (cmake/Install.cmake), which may not be the chosen one.
  std::erase(flags, "-I" + (installPrefix() / "lib/hone/include").string());
  append(flags, {"-isystem", toolkit.includeFolder(), "-isystem", toolkit.includeFolder() / "cccl"});
  return flags;
}

Arguments Build::toolkitLibraryFlags() const {
  // A stand-in has the names, such as libcublas.so, that a toolkit from wheels lacks.
  const auto standIn = gpu::chosenToolkitStandIn();
  const fs::path folder = standIn ? *standIn / "lib64" : toolkit.libraryFolder();
  return {"-L" + (folder / "stubs").string(), "-L" + folder.string()};
}

fs::path Build::libdevice() const {
  if (!options.withoutProfile || options.libdeviceFolder.empty())
    return toolkit.libdevice();
  return options.libdeviceFolder / toolkit.libdevice().filename();
}

} // namespace hone::driver
