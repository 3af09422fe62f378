#include "driver/fallback.h"

#include "driver/command_line.h"
#include "driver/options/written_arguments.h"
#include "support/error.h"
#include "support/process.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <unistd.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view fallbackOption = "--hone-fallback";

/// The command for a compiler, without the environment's flags, which are among `arguments` already.
Command commandFor(const fs::path &compiler, const Arguments &arguments) {
  Command command{.arguments = {compiler},
                  .environment = {{"NVCC_PREPEND_FLAGS", std::nullopt}, {"NVCC_APPEND_FLAGS", std::nullopt}}};
  append(command.arguments, arguments);
  return command;
}

int runNvcc(const gpu::Toolkit &toolkit, const Arguments &arguments, std::string_view subject,
            std::string_view why) {
  const fs::path nvcc = toolkit.tool("nvcc");
  std::error_code ignored;
  if (!fs::exists(nvcc, ignored) || fs::equivalent(nvcc, "/proc/self/exe", ignored))
    fail("--hone-fallback needs NVIDIA's nvcc as {}, because Hone rejects {}: {}", nvcc.string(), subject,
         why);
  fmt::print(stderr, "honecc: warning: handing {} to nvcc, so its kernels get no variants: {}\n", subject,
             why);
  return runProcess(commandFor(nvcc, withoutHoneOptions(arguments)));
}

const char *phaseOption(Goal goal, const DependencyOptions &dependencies) {
  switch (goal) {
  case Goal::Dependencies:
    return dependencies.systemHeaders ? "-M" : "-MM";
  case Goal::Preprocessed:
    return "-E";
  case Goal::Ptx:
    return "-ptx";
  case Goal::Cubin:
    return "-cubin";
  case Goal::Fatbin:
    return "-fatbin";
  case Goal::HostSource:
    return "-cuda";
  default:
    return "-c";
  }
}

/// A command line for this one source, which both compilers take.
Arguments argumentsFor(const Options &options, const Compilation &compilation) {
  const DependencyOptions &dependencies = options.dependencies;
  Arguments arguments = options.wordsForEachSource;
  std::erase(arguments, fallbackOption);
  append(arguments, {phaseOption(compilation.goal, dependencies), compilation.input.path});
  if (options.device.relocatable)
    arguments.emplace_back("-rdc=true");
  if (compilation.output != "-")
    append(arguments, {"-o", compilation.output});
  if (!compilation.ruleFile.empty())
    append(arguments, {dependencies.systemHeaders ? "-MD" : "-MMD", "-MF", compilation.ruleFile});
  if (!compilation.ruleFile.empty() || compilation.goal == Goal::Dependencies)
    append(arguments, {"-MT", compilation.ruleTarget});
  if (dependencies.phonyTargets)
    arguments.emplace_back("-MP");
  return arguments;
}

std::string firstError(llvm::StringRef messages, int status) {
  for (const llvm::StringRef line : llvm::split(messages, '\n'))
    // Tools that read a build's log must not take the warning for an error.
    if (const auto [place, text] = line.split("error: "); !text.empty())
      return (place.starts_with("honecc") ? text : place + text).str();
  return fmt::format("it ended with status {}", status);
}

} // namespace

void compileWithFallback(const Build &build, const Compilation &compilation) {
  const Arguments arguments = argumentsFor(build.options, compilation);
  const auto [status, messages] =
      runCaptured(commandFor(fs::canonical("/proc/self/exe"), arguments), Streams::Errors);
  if (status == 0)
    return fmt::print(stderr, "{}", messages);
  if (const int second =
          runNvcc(build.toolkit, arguments, compilation.input.path, firstError(messages, status)))
    throw StepFailed(second);
}

bool asksForFallback(const Arguments &arguments) {
  return llvm::is_contained(withEnvironmentFlags(arguments), fallbackOption);
}

int fallBack(const Arguments &arguments, std::string_view why) {
  return runNvcc(gpu::Toolkit::find(), withEnvironmentFlags(arguments), "this command", why);
}

} // namespace hone::driver
