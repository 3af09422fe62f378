#include "cli/commands.h"
#include "cli/comparison.h"
#include "cli/project_builds.h"
#include "cli/stock_clang.h"
#include "driver/options/written_arguments.h"
#include "gpu/devices.h"
#include "gpu/installed_devices.h"
#include "gpu/kernel_origins.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/scratch_folder.h"

#include <iostream>
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

std::string architectureOf(measure::Device device) {
  return fmt::format("sm_{}", device == measure::Device::Gpu ? gpu::installedComputeCapabilities().front()
                                                             : gpu::emulatedProduct().capability());
}

Words compileCommand(measure::Build build, Words arguments) {
  const gpu::Toolkit toolkit = gpu::Toolkit::find();
  if (build == measure::Build::Clang || build == measure::Build::Nvcc)
    arguments = driver::withoutHoneOptions(arguments);
  if (build == measure::Build::Clang)
    return stockClangCommand(arguments, toolkit);
  arguments.insert(arguments.begin(),
                   build == measure::Build::Nvcc ? toolkit.tool("nvcc") : installPrefix() / "bin/honecc");
  arguments.insert(arguments.end(), {"-cudart", "shared", "-L" + toolkit.libraryFolder().string()});
  return arguments;
}

BuildResult compile(measure::Build build, const Words &arguments, const fs::path &program) {
  Words command = compileCommand(build, arguments);
  if (!fs::exists(command.front()))
    return {.failure = command.front() + " is missing"};
  command.insert(command.end(), {"-o", program});
  Environment environment = flagVariablesFor(build);
  environment["HONE_CACHE_DIR"] = program.parent_path() / "cache";
  const measure::Outcome outcome = measure::runTrial({.arguments = command, .environment = environment});
  if (build == measure::Build::Generic && outcome.status != 0) {
    fmt::print(stderr, "{}{}", outcome.output, outcome.errors);
    fail("honecc cannot build the program, so there is nothing to compare");
  }
  if (outcome.status == 0 && access(program.c_str(), X_OK) != 0)
    return {.failure = "these options build no program; remove -c, -ptx, --dryrun or the like"};
  BuildResult result{.failure = outcome.failure(), .compileSeconds = outcome.processorSeconds};
  if (outcome.status == 0)
    result.resources = gpu::readResourcesIn(program);
  return result;
}

/// Each run gets a copy. A terminal, or a pipe on which nothing has come, counts as empty.
std::string takeInput() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (isatty(STDIN_FILENO) || poll(&input, 1, 0) <= 0)
    return {};
  return {std::istreambuf_iterator<char>(std::cin), {}};
}

void addVariantResources(const fs::path &dumps, std::vector<gpu::ResourcesByFunction> &resources) {
  std::error_code noVariants;
  for (const fs::directory_entry &file : fs::directory_iterator(dumps, noVariants))
    if (file.path().extension() == ".cubin")
      resources.push_back(gpu::readCubinResources(readFile(file)));
}

void buildSources(const Request &request, Comparison &comparison, measure::Contest &contest,
                  Progress &progress) {
  Words arguments = request.buildArguments;
  if (!request.choosesArchitecture())
    arguments.push_back("-arch=" + architectureOf(comparison.device));
  for (const measure::Build build : {measure::Build::Generic, measure::Build::Nvcc, measure::Build::Clang}) {
    progress.begin(fmt::format("building with {}", compilerOf(build)));
    const fs::path program = contest.scratch / measure::keyOf(build) / request.programName();
    fs::create_directory(program.parent_path());
    BuildResult &result = comparison.builds[build] = compile(build, arguments, program);
    if (build == measure::Build::Generic)
      result.firstCompileSeconds =
          std::exchange(result.compileSeconds, compile(build, arguments, program).compileSeconds);
    if (result.failure.empty())
      contest.programs[build] = program;
    else if (build == measure::Build::Generic)
      fail("{}", result.failure);
  }
}

void checkRequest(const Request &request) {
  if (request.buildCommand.empty() && request.buildArguments.empty())
    fail("nothing to compare; give CUDA sources, or the command that builds a program as --build=COMMAND");
  if (request.buildCommand.empty() && !request.sharedPaths.empty())
    fail("--share needs --build, as nothing is copied without it");
  if (!request.buildCommand.empty() && request.program.empty())
    fail("--build takes no sources or options, but the program that it makes: --build=COMMAND -- PROGRAM "
         "[args]");
}

} // namespace

int compareCommand(const Request &request) {
  checkRequest(request);
  Comparison comparison{.device = measure::chooseDevice(request.device)};
  const fs::path report = request.report.empty() ? fs::path() : prepareReport(request.report);

  const ScratchFolder scratch;
  ScratchFolder::endDescendantsFirst();
  Progress progress;
  measure::Contest contest{.arguments = request.programArguments,
                           .device = comparison.device,
                           .scratch = scratch.path(),
                           .announce = [&](std::string step) { progress.begin(std::move(step)); }};
  ProjectBuilds project(request, progress);
  if (request.buildCommand.empty())
    buildSources(request, comparison, contest, progress);
  else
    project.build(comparison, contest);
  comparison.builds[measure::Build::Specialized] = comparison.builds[measure::Build::Generic];
  contest.programs[measure::Build::Specialized] = contest.programs[measure::Build::Generic];
  contest.input = takeInput();

  bool honeIsRight = true;
  for (auto &[build, standing] : measure::runContest(contest)) {
    if (build == measure::Build::Generic || build == measure::Build::Specialized)
      honeIsRight &= standing.difference.empty() && standing.outcome.status == 0;
    comparison.builds[build].standing = std::move(standing);
  }
  project.checkLaunches(comparison);
  addVariantResources(scratch.path() / "variants", comparison.builds[measure::Build::Specialized].resources);

  fmt::print("{}", formatComparison(comparison));
  if (!report.empty())
    writeFileAtomically(report, formatComparisonAsJson(comparison));
  return honeIsRight ? 0 : 1;
}

} // namespace hone::cli
