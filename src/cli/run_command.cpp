#include "cli/checked_run.h"
#include "cli/commands.h"
#include "cli/request.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/log.h"
#include "support/process.h"
#include "support/scratch_folder.h"

#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

fs::path findProgram(const std::string &name) {
  if (!fs::exists(name) && name.find('/') == std::string::npos)
    if (const auto found = findOnPath(name))
      return *found;
  if (!fs::exists(name))
    fail("cannot run {}: no such file", name);
  if (fs::is_directory(name) || access(name.c_str(), X_OK) != 0)
    fail("{} is neither a program nor a source; name a .cu file, or make it executable", name);
  return name;
}

/// Returns the compiler's exit status.
int buildProgram(const Request &request, measure::Device device, const fs::path &program) {
  Words command = {installPrefix() / "bin/honecc"};
  if (device == measure::Device::Gpu && !request.choosesArchitecture())
    command.emplace_back("-arch=native");
  // The check knows the bounds and the life of an object only if it comes from malloc, and would take
  // the early load of a field that only other classes read for a race.
  if (request.checks)
    command.insert(command.end(), {"-lineinfo", "--hone-virtual=switch", "--hone-disable=hoist-fields"});
  command.insert(command.end(), request.buildArguments.begin(), request.buildArguments.end());
  command.insert(command.end(), {"-cudart", "shared", "-o", program});
  return runProcess({.arguments = command, .descriptors = {{STDOUT_FILENO, STDERR_FILENO}}});
}

/// Becomes the program, which thereby has our streams, signals and exit status.
[[noreturn]] void becomeProgram(const fs::path &file, std::string name, Words arguments,
                                const Environment &environment) {
  for (const auto &[variable, value] : environment)
    setenv(variable.c_str(), value.value_or("").c_str(), /*replace=*/1);
  std::vector<char *> argv = {name.data()};
  for (std::string &argument : arguments)
    argv.push_back(argument.data());
  argv.push_back(nullptr);
  execv(file.c_str(), argv.data());
  fail("cannot run {}: {}", name, std::strerror(errno));
}

int run(const Request &request, const fs::path &file, const std::string &name,
        const Environment &environment) {
  const auto become = [&](const Environment &complete) {
    becomeProgram(file, name, request.programArguments, complete);
  };
  if (!request.checks)
    become(environment);
  return runChecked(environment, become);
}

measure::Device deviceFor(const Request &request) {
  if (request.checks && request.device == "gpu")
    fail("--check needs the emulator; leave out --device=gpu, or use NVIDIA's compute-sanitizer there");
  if (request.samples || request.asProfiled || request.isBusy) {
    if (request.device == "gpu" || request.report.empty())
      fail("--sample, --as-profiled and --busy are for modelled times; add --report=FILE, and use the "
           "emulator");
    if (request.samples && request.checks)
      fail("--check needs every block to run; leave out --sample");
    return measure::chooseDevice(request.device == "auto" ? "emulator" : request.device);
  }
  if (!request.checks || request.device != "auto")
    return measure::chooseDevice(request.device);
  printNote("checking on the emulator");
  return measure::Device::Emulator;
}

} // namespace

int runCommand(const Request &request) {
  if (request.program.empty() && request.buildArguments.empty())
    fail("nothing to run; give CUDA sources or a program");
  const measure::Device device = deviceFor(request);
  Environment environment =
      measure::environmentFor(device, request.report.empty() ? fs::path() : prepareReport(request.report));
  if (request.samples)
    environment["HONE_EMULATOR_SAMPLE"] = environmentValue("HONE_EMULATOR_SAMPLE").value_or("100");
  if (request.asProfiled)
    environment["HONE_EMULATOR_AS_PROFILED"] = "1";
  if (request.isBusy)
    environment["HONE_EMULATOR_BUSY"] = "1";

  if (!request.program.empty()) {
    const fs::path program = findProgram(request.program);
    if (device == measure::Device::Emulator)
      measure::checkEmulable(program);
    return run(request, program, request.program, environment);
  }

  // Only a descriptor outlives the folder, so nothing is left however the program ends.
  const std::string name = request.programName();
  int descriptor = -1;
  {
    const ScratchFolder folder;
    const fs::path program = folder.path() / name;
    if (const int status = buildProgram(request, device, program))
      return status;
    descriptor = open(program.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || access(program.c_str(), X_OK) != 0)
      fail("these options build no program; remove -c, -ptx, --dryrun or the like");
  }
  return run(request, fmt::format("/proc/self/fd/{}", descriptor), name, environment);
}

} // namespace hone::cli
