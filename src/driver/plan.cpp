#include "driver/plan.h"

#include "driver/device_link.h"
#include "driver/host_tools.h"
#include "driver/make_rule.h"
#include "driver/words.h"
#include "passes/device_pipeline.h"
#include "support/environment.h"
#include "support/error.h"

#include <fmt/ranges.h>

#include <cstring>
#include <unistd.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

bool stopsBeforeLinking(const Options &options) { return options.goal >= Goal::Object; }

/// CMake finds the toolkit from these lines of -v.
void printSettings(const Build &build) {
  if (!build.options.verbose && !build.options.dryRun)
    return;
  const Toolkit &toolkit = build.toolkit;
  fmt::print(stderr, "#$ TOP={}\n#$ NVVMIR_LIBRARY_DIR={}\n#$ PATH={}\n", toolkit.root.string(),
             toolkit.libdevice().parent_path().string(), environmentValue("PATH").value_or(""));
  fmt::print(stderr, "#$ INCLUDES={}\n#$ SYSTEM_INCLUDES={}\n#$ LIBRARIES={}\n",
             joinWords({"-I" + toolkit.includeFolder().string()}),
             joinWords({"-isystem", toolkit.includeFolder() / "cccl"}),
             joinWords(build.toolkitLibraryFlags()));
}

void checkPassNames(const Options &options) {
  const std::vector<std::string> known = optionalPassNames();
  for (const std::string &name : options.device.disabledPasses)
    if (std::ranges::find(known, name) == known.end())
      fail("--hone-disable knows no pass '{}'; choose from {}", name, fmt::join(known, ", "));
}

void checkInputs(const Options &options) {
  if (options.inputs.empty())
    fail("no input files; see honecc --help");
  size_t sources = 0;
  for (const auto &[path, language] : options.inputs) {
    std::error_code ignored;
    if (language == Language::Unknown)
      fail("cannot tell the language of '{}'; name it with -x cu, -x c++ or -x c", path);
    if (!options.dryRun && access(path.c_str(), R_OK) != 0)
      fail("cannot read {}: {}", path, std::strerror(errno));
    if (fs::is_regular_file(path, ignored) && fs::equivalent(path, options.output, ignored))
      fail("{} is both an input and the output; give -o another name", path);
    const bool deviceOnly =
        options.goal == Goal::Ptx || options.goal == Goal::Cubin || options.goal == Goal::Fatbin;
    if (deviceOnly && language != Language::Cuda)
      fail("{} is not a CUDA source, so it has no device code; add -x cu if it is one", path);
    sources += language != Language::Binary;
  }
  if (stopsBeforeLinking(options) && sources == 0)
    fail("no source to compile; to link objects, remove -c");
  if (sources > 1 &&
      ((stopsBeforeLinking(options) && !options.output.empty()) || !options.dependencies.file.empty()))
    fail("-o and -MF name one file, but there are {} sources; compile them one at a time", sources);
}

std::string outputPath(const Options &options, const std::string &defaultName) {
  return fs::path(options.outputFolder) / (options.output.empty() ? defaultName : options.output);
}

std::string renamed(const std::string &source, const char *extension) {
  return fs::path(source).filename().replace_extension(extension);
}

std::string outputFor(Build &build, const std::string &source) {
  const Options &options = build.options;
  switch (options.goal) {
  case Goal::Dependencies:
    if (!options.dependencies.file.empty())
      return options.dependencies.file;
    [[fallthrough]];
  case Goal::Preprocessed:
    return options.output.empty() ? "-" : outputPath(options, "");
  case Goal::Ptx:
    return outputPath(options, renamed(source, "ptx"));
  case Goal::Cubin:
    return outputPath(options, renamed(source, "cubin"));
  case Goal::Fatbin:
    return outputPath(options, renamed(source, "fatbin"));
  case Goal::Object:
    return outputPath(options, renamed(source, "o"));
  default:
    return build.temporary(renamed(source, "o"));
  }
}

Compilation planCompilation(Build &build, const Input &input) {
  const Options &options = build.options;
  const DependencyOptions &dependencies = options.dependencies;
  Compilation compilation{input, std::max(options.goal, Goal::Object), outputFor(build, input.path)};
  const bool namesOutput = !options.output.empty() && options.goal < Goal::Preprocessed;
  const fs::path product = namesOutput ? fs::path(outputPath(options, ""))
                                       : fs::path(options.outputFolder) / renamed(input.path, "o");
  compilation.ruleTarget = dependencies.target.empty() ? escapeForMake(product) : dependencies.target;
  if (dependencies.whileCompiling)
    compilation.ruleFile =
        dependencies.file.empty() ? fs::path(product).replace_extension("d").string() : dependencies.file;
  return compilation;
}

/// Returns what there is to link, in the order of the command line.
Arguments compileSources(Build &build) {
  Arguments objects;
  for (const Input &input : build.options.inputs) {
    if (input.language == Language::Binary) {
      objects.push_back(input.path);
      continue;
    }
    const Compilation compilation = planCompilation(build, input);
    (input.language == Language::Cuda ? compileCudaSource : compileHostSource)(build, compilation);
    objects.push_back(compilation.output);
  }
  return objects;
}

void addDeviceLink(Build &build, Arguments &objects) {
  if (!build.options.deviceLink || !needsDeviceLink(build, objects))
    return;
  const std::string linked = build.temporary("device_link.o");
  linkDeviceCode(build, objects, linked);
  objects.push_back(linked);
}

void runProgram(const Build &build, const std::string &program) {
  Arguments command = {fs::absolute(program)};
  append(command, build.options.runArguments);
  build.run(command);
}

} // namespace

void build(Options parsed) {
  Build build(std::move(parsed));
  const Options &options = build.options;
  printSettings(build);
  checkPassNames(options);
  checkInputs(options);

  Arguments objects = compileSources(build);
  if (stopsBeforeLinking(options))
    return;
  if (options.goal == Goal::Library)
    return archive(build, objects, outputPath(options, "a.a"));
  if (options.goal == Goal::DeviceLink)
    return linkDeviceCode(build, objects, outputPath(options, "a_dlink.o"));

  addDeviceLink(build, objects);
  const std::string program = outputPath(options, "a.out");
  linkProgram(build, objects, program);
  if (options.goal == Goal::Run)
    runProgram(build, program);
}

} // namespace hone::driver
