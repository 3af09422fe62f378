#include "cli/project_builds.h"

#include "cli/project_copy.h"
#include "cli/shell_words.h"
#include "cli/stand_in.h"
#include "gpu/kernel_origins.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <fmt/ranges.h>
#include <span>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

constexpr char copyName[] = "copy", loaderLogs[] = "loaded";

measure::Build builderOf(measure::Build build) {
  return build == measure::Build::Nvcc ? measure::Build::Nvcc : measure::Build::Generic;
}

/// For the emulator, nvcc is asked for the PTX of each -gencode, which Hone embeds anyway.
std::string nvccScript(const fs::path &folder, const gpu::Toolkit &toolkit, measure::Device device) {
  constexpr std::string_view addPtx = R"(ptx=
for word; do
  case $word in
  -cubin | --cubin | -ptx | --ptx) ptx= && break ;;
  *arch=compute_*,*code=*) word=${word#*arch=} && ptx="$ptx -gencode=arch=${word%%,*},code=${word%%,*}" ;;
  esac
done
set -- "$@" $ptx
)";
  return fmt::format("{}exec {} \"$@\" -L{}\n", device == measure::Device::Emulator ? addPtx : "",
                     shellQuoted(fs::absolute(toolkit.tool("nvcc")).native()),
                     shellQuoted((folder / "lib64").native()));
}

Environment environmentForBuild(measure::Build build, const fs::path &standIn) {
  const std::map<std::string, std::string> variables = variablesOfStandIn(standIn);
  Environment environment = flagVariablesFor(build);
  environment.insert(variables.begin(), variables.end());
  environment["PATH"] =
      fmt::format("{}/bin:{}", standIn.string(), environmentValue("PATH").value_or("/usr/bin:/bin"));
  // An object from a cache would have no compile time.
  environment["CCACHE_DISABLE"] = environment["SCCACHE_RECACHE"] = "1";
  return environment;
}

struct BuiltKernels {
  gpu::KernelOrigins origins;
  std::vector<gpu::ResourcesByFunction> resources;
};

/// The kernels in all the files that a build has written.
BuiltKernels kernelsBuiltIn(const fs::path &copy) {
  BuiltKernels kernels;
  for (const fs::directory_entry &file :
       fs::recursive_directory_iterator(copy, fs::directory_options::skip_permission_denied))
    if (!file.is_symlink() && file.is_regular_file() && !ProjectCopy::isStale(file) &&
        gpu::mayHoldKernels(file))
      try {
        kernels.origins.merge(gpu::readKernelOrigins(file));
        std::ranges::move(gpu::readResourcesIn(file), std::back_inserter(kernels.resources));
      } catch (const Error &error) {
        log("{}", error.what()); // A project's tests may hold damaged files.
      }
  return kernels;
}

/// The programs and libraries that the loader's logs in `folder` name.
std::set<fs::path> filesLoaded(const fs::path &folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry &log : fs::directory_iterator(folder))
    for (const std::string &line : measure::splitLines(readFile(log)))
      for (const std::string_view event : {"calling init: /", "initialize program: /"})
        if (const size_t at = line.find(event); at != std::string::npos)
          files.insert(line.substr(at + event.size() - 1));
  return files;
}

void printEndOf(const std::string &log) {
  constexpr size_t shown = 40;
  std::vector<std::string> lines = measure::splitLines(log);
  std::erase_if(lines, [](const std::string &line) { return line.starts_with("In file included from"); });
  for (const std::string &line : std::span(lines).last(std::min(shown, lines.size())))
    fmt::print(stderr, "{}\n", line);
}

[[noreturn]] void failForOtherCompiler(measure::Build build, std::string_view sign) {
  fail("given {}, {}, so there is nothing to compare. The build must compile the program in the "
       "current folder, and take nvcc from PATH, CUDA_HOME or CUDACXX; if it has a path of its own, "
       "override that, as in --build='make NVCC=nvcc'",
       compilerOf(build), sign);
}

} // namespace

void ProjectBuilds::build(Comparison &comparison, measure::Contest &contest) {
  scratch_ = fs::canonical(contest.scratch);
  fs::create_directory(scratch_ / loaderLogs);
  start_ = fs::last_write_time(scratch_ / loaderLogs);
  contest.whileFilling = {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", scratch_ / loaderLogs / "log"}};
  comparison.isWholeBuild = true;
  progress_.begin("listing the project's files");
  files_ = findProjectFiles(fs::current_path(),
                            fmt::format("{} {} {}", request_.buildCommand, request_.program,
                                        fmt::join(request_.programArguments, " ")),
                            request_.sharedPaths, scratch_);
  for (const measure::Build build : {measure::Build::Generic, measure::Build::Nvcc})
    comparison.builds[build] = buildWith(build, contest);
  contest.prepare = [this](measure::Build build) { enter(builderOf(build)); };
}

BuildResult ProjectBuilds::buildWith(measure::Build build, measure::Contest &contest) {
  const gpu::Toolkit toolkit = gpu::Toolkit::find();
  if (build == measure::Build::Nvcc && !fs::exists(toolkit.tool("nvcc")))
    return {.failure = toolkit.tool("nvcc").string() + " is missing"};
  const fs::path standIn = scratch_ / ("toolkit-" + measure::keyOf(build)), log = scratch_ / "build.log";
  makeStandIn(standIn, toolkit,
              build == measure::Build::Nvcc ? nvccScript(standIn, toolkit, contest.device)
                                            : honeccScript(standIn));

  progress_.begin(fmt::format("copying {} MiB for {}", (files_.bytes >> 20) + 1, compilerOf(build)));
  enter(build);
  const fs::path project = fs::current_path();
  const ProjectCopy copy(project, scratch_ / copyName);
  copy.make(files_);
  contest.folder = copy.placeOf(project);
  contest.arguments.clear();
  for (const std::string &argument : request_.programArguments)
    contest.arguments.push_back(copy.redirect(argument));
  fs::path program = contest.folder / copy.redirect(request_.program);
  // A build that only asks whether the program exists would keep it.
  if (fs::exists(program) && ProjectCopy::isStale(program))
    fs::remove(fs::canonical(program));

  progress_.begin(fmt::format("building with {}", compilerOf(build)), log);
  Environment environment = environmentForBuild(build, standIn);
  environment["PWD"] = contest.folder;
  environment["HONE_CACHE_DIR"] = scratch_ / "headers";
  const std::string script =
      fmt::format("exec > {} 2>&1\n{}", shellQuoted(log.native()), copy.redirect(request_.buildCommand));
  measure::Outcome outcome = measure::runTrial(
      {.arguments = {"/bin/sh", "-c", script}, .environment = environment, .folder = contest.folder});
  outcome.output = readFile(log);
  if (outcome.status != 0 && build == measure::Build::Nvcc)
    return {.failure = outcome.failure()};
  if (outcome.status != 0) {
    printEndOf(outcome.output);
    fail("the build fails with Hone, so there is nothing to compare{}",
         files_.leftOutGeneratedFiles
             ? ". The copy is not configured, so the command must do that too, as in "
               "--build='cmake -B build && cmake --build build'"
             : "");
  }

  if (!fs::exists(program) && request_.program.find('/') == std::string::npos)
    program = findOnPath(request_.program).value_or(program);
  if (fs::is_directory(program) || access(program.c_str(), X_OK) != 0)
    fail("the build with {} has made no program {}", compilerOf(build), request_.program);
  auto [origins, resources] = kernelsBuiltIn(scratch_ / copyName);
  for (const std::string &kernel : build == measure::Build::Nvcc ? origins.byOthers : origins.byHone)
    compiled_[build].insert(protocol::identifyEntry(kernel).name);
  if (compiled_[build].empty())
    failForOtherCompiler(build, origins.empty() ? "the build has compiled no kernel"
                                : build == measure::Build::Nvcc
                                    ? "Hone has still compiled every kernel"
                                    : "another compiler has compiled every kernel");
  if (contest.device == measure::Device::Emulator)
    measure::checkEmulable(program);
  contest.programs[build] = program;
  return {.compileSeconds = outcome.processorSeconds, .resources = std::move(resources)};
}

void ProjectBuilds::enter(measure::Build build) {
  if (build == entered_)
    return;
  fs::rename(scratch_ / copyName, scratch_ / measure::keyOf(entered_));
  if (fs::exists(scratch_ / measure::keyOf(build)))
    fs::rename(scratch_ / measure::keyOf(build), scratch_ / copyName);
  entered_ = build;
}

void ProjectBuilds::checkLaunches(Comparison &comparison) const {
  if (compiled_.empty())
    return;
  for (const fs::path &file : filesLoaded(scratch_ / loaderLogs))
    if (std::error_code gone; fs::last_write_time(file, gone) >= start_ &&
                              !fs::weakly_canonical(file).native().starts_with(scratch_.native()) &&
                              gpu::mayHoldKernels(file) && !gpu::readKernelOrigins(file).empty())
      fail("both builds have written {}, so there is nothing to compare; have the command install nothing "
           "outside the current folder",
           file.string());
  for (const auto &[build, compiled] : compiled_) {
    BuildResult &result = comparison.builds.at(build);
    std::set<std::string> launched;
    for (const report::KernelReport &kernel : result.standing.report.kernels)
      launched.insert(kernel.identity.name);
    std::ranges::set_difference(launched, compiled, std::back_inserter(result.foreignKernels));
    if (!launched.empty() && result.foreignKernels.size() == launched.size())
      failForOtherCompiler(build, "the program launches no kernel that it has compiled");
  }
}

} // namespace hone::cli
