#include "driver/plan.h"

#include "compiler/pipeline/pass_registry.h"
#include "driver/device_link.h"
#include "driver/device_source.h"
#include "driver/fallback.h"
#include "driver/host_tools.h"
#include "driver/make_rule.h"
#include "driver/words.h"
#include "gpu/toolkit_stand_in.h"
#include "protocol/messages.h"
#include "support/environment.h"
#include "support/error.h"

#include <fmt/ranges.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/TimeProfiler.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>
#include <unistd.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

bool stopsBeforeLinking(const Options &options) { return options.goal >= Goal::Object; }

/// Prints the settings with which nvcc's -v begins. CMake finds the toolkit from them, and then takes the
/// nvcc in it.
void printSettings(const Build &build) {
  if (!build.options.verbose && (!build.options.dryRun || build.options.clean))
    return;
  const gpu::Toolkit &toolkit = build.toolkit;
  fmt::print(stderr, "#$ TOP={}\n#$ NVVMIR_LIBRARY_DIR={}\n#$ PATH={}\n",
             gpu::chosenToolkitStandIn().value_or(toolkit.root).string(),
             toolkit.libdevice().parent_path().string(), environmentValue("PATH").value_or(""));
  fmt::print(stderr, "#$ INCLUDES={}\n#$ SYSTEM_INCLUDES={}\n#$ LIBRARIES={}\n",
             joinWords({"-I" + toolkit.includeFolder().string()}),
             joinWords({"-isystem", toolkit.includeFolder() / "cccl"}),
             joinWords(build.toolkitLibraryFlags()));
}

void checkPassNames(const Options &options) {
  const std::vector<std::string> known = pipeline::optionalPassNames();
  for (const std::string &name : options.device.disabledPasses)
    if (std::ranges::find(known, name) == known.end())
      fail("--hone-disable knows no pass '{}'; choose from {}", name, fmt::join(known, ", "));
}

void checkLanguage(const Options &options, const Input &input) {
  const Goal goal = options.goal;
  if (input.language == Language::Unknown)
    fail("cannot tell the language of '{}'; name it with -x cu, -x c++ or -x c", input.path);
  if (isDeviceCode(input.language)) {
    const bool compiles =
        goal == Goal::Cubin || goal == Goal::Fatbin || (goal == Goal::Object && options.device.relocatable);
    if (goal != Goal::DeviceLink && (!compiles || input.language == Language::Fatbin))
      fail("{} is device code alone; use {}-dlink", input.path,
           input.language == Language::Fatbin ? "" : "-cubin, -fatbin, -dc or ");
  } else if (goal >= Goal::HostSource && goal <= Goal::Ptx && input.language != Language::Cuda) {
    fail("{} is not a CUDA source, so it has no device code; add -x cu if it is one", input.path);
  }
}

void checkInputs(const Options &options) {
  if (options.inputs.empty())
    fail("no input files; see honecc --help");
  size_t sources = 0;
  for (const Input &input : options.inputs) {
    const auto &[path, language] = input;
    std::error_code ignored;
    checkLanguage(options, input);
    if (!options.dryRun && path != "-" && access(path.c_str(), R_OK) != 0)
      fail("cannot read {}: {}", path, std::strerror(errno));
    if (fs::is_regular_file(path, ignored) && fs::equivalent(path, options.output, ignored))
      fail("{} is both an input and the output; give -o another name", path);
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
  return fs::path(source == "-" ? "stdin" : source).filename().replace_extension(extension);
}

std::string outputFor(Build &build, const std::string &source) {
  const Options &options = build.options;
  switch (options.device.explains ? Goal::Program : options.goal) {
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
  case Goal::HostSource:
    return outputPath(options, fs::path(source).filename().string() + ".cpp.ii");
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
  if (input.language == Language::Ptx && options.goal == Goal::DeviceLink)
    return {input, Goal::Fatbin, build.temporary("device.fatbin")};
  const bool namesOutput = !options.output.empty() && options.goal < Goal::Preprocessed;
  const fs::path product = namesOutput ? fs::path(outputPath(options, ""))
                                       : fs::path(options.outputFolder) / renamed(input.path, "o");
  compilation.ruleTarget = dependencies.target.empty() ? escapeForMake(product) : dependencies.target;
  if (dependencies.whileCompiling)
    compilation.ruleFile =
        dependencies.file.empty() ? fs::path(product).replace_extension("d").string() : dependencies.file;
  if (input.path == "-") { // It is read once for each side.
    compilation.input.path = build.temporary("stdin");
    build.write(compilation.input.path, build.read("/dev/stdin"));
  }
  return compilation;
}

void compile(Build &build, const Compilation &compilation) {
  if (isDeviceCode(compilation.input.language))
    compileDeviceSource(build, compilation);
  else if (compilation.input.language != Language::Cuda)
    compileHostSource(build, compilation);
  else if (build.options.fallback && !build.options.dryRun)
    compileWithFallback(build, compilation);
  else
    compileCudaSource(build, compilation);
}

/// Returns what there is to link, in the order of the command line.
Arguments compileSources(Build &build) {
  Arguments objects;
  for (const Input &input : build.options.inputs) {
    // nvlink reads those two kinds of device code itself.
    const bool forNvlink = input.language == Language::Cubin || input.language == Language::Fatbin;
    if (input.language == Language::Binary || (forNvlink && build.options.goal == Goal::DeviceLink)) {
      objects.push_back(input.path);
      continue;
    }
    const Compilation compilation = planCompilation(build, input);
    build.times.setSource(input.path);
    compile(build, compilation);
    objects.push_back(compilation.output);
  }
  build.times.setSource({});
  return objects;
}

void writeDeviceLink(Build &build, const Arguments &objects) {
  const Goal product = *build.options.deviceLinkProduct;
  const char *name = product == Goal::Ptx      ? "a_dlink.lto.ptx"
                     : product == Goal::Cubin  ? "a_dlink.cubin"
                     : product == Goal::Fatbin ? "a_dlink.fatbin"
                                               : "a_dlink.o";
  build.write(outputPath(build.options, name), linkDeviceCode(build, objects, product));
}

void addDeviceLink(Build &build, Arguments &objects) {
  if (!build.options.deviceLink || !needsDeviceLink(build, objects))
    return;
  const std::string linked = build.temporary("device_link.o");
  build.write(linked, linkDeviceCode(build, objects));
  objects.push_back(linked);
}

void runProgram(const Build &build, const std::string &program) {
  const auto others = environmentValue("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", ((others ? *others + ":" : "") + build.toolkit.libraryFolder().string()).c_str(),
         /*replace=*/1);
  Arguments command = {fs::absolute(program)};
  append(command, build.options.runArguments);
  build.run(command);
}

/// The program, if -run is given one in place of sources. Meson quotes it, as nvcc hands it to a shell.
std::optional<std::string> finishedProgram(const Options &options) {
  if (options.goal != Goal::Run || options.inputs.size() != 1 ||
      options.inputs[0].language != Language::Unknown)
    return std::nullopt;
  std::string path = options.inputs[0].path;
  std::erase(path, '"');
  return access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

void takeSteps(Build &build) {
  const Options &options = build.options;
  if (options.linkerScript == "gen-lcs")
    return build.write(options.output.empty() ? "-" : outputPath(options, ""), hostLinkerScript(build));
  if (isHostCompilerQuery(options))
    return askHostCompiler(build);
  if (const auto program = finishedProgram(options))
    return runProgram(build, *program);
  checkInputs(options);

  Arguments objects = compileSources(build);
  if (options.device.explains) {
    if (!stopsBeforeLinking(options))
      addDeviceLink(build, objects);
    return build.write(options.explanationFile, protocol::encode(build.explanations));
  }
  if (stopsBeforeLinking(options))
    return;
  if (options.goal == Goal::Library)
    return archive(build, objects, outputPath(options, "a.a"));
  if (options.goal == Goal::PartialLink)
    return linkPartly(build, objects, outputPath(options, "a.out"));
  if (options.goal == Goal::DeviceLink)
    return writeDeviceLink(build, objects);

  addDeviceLink(build, objects);
  const std::string program = outputPath(options, "a.out");
  linkProgram(build, objects, program);
  if (options.goal == Goal::Run)
    runProgram(build, program);
}

void writeTimeTrace(const Build &build) {
  const Options &options = build.options;
  const std::string stem = options.timeTrace != "-" ? options.timeTrace : outputPath(options, "trace");
  llvm::SmallString<0> trace;
  llvm::raw_svector_ostream stream(trace);
  llvm::timeTraceProfilerWrite(stream);
  build.write(stem.ends_with(".json") ? stem : stem + ".json", trace.str());
}

} // namespace

void build(Options parsed) {
  Build build(std::move(parsed));
  const Options &options = build.options;
  printSettings(build);
  checkPassNames(options);
  if (!options.timeTrace.empty())
    llvm::timeTraceProfilerInitialize(/*TimeTraceGranularity=*/500, "honecc");
  takeSteps(build);
  if (!options.timeTrace.empty())
    writeTimeTrace(build);
  if (!options.timeTable.empty() && !options.dryRun)
    build.times.write(options.timeTable);
}

} // namespace hone::driver
