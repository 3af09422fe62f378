#include "cli/commands.h"
#include "cli/device.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/process.h"
#include "support/scratch_folder.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

using Words = std::vector<std::string>;

struct RunRequest {
  std::string device = "auto";
  std::string report;
  /// Either sources and their options, or a program.
  Words buildArguments;
  std::string program;
  Words programArguments;
};

bool isSource(const std::string &word) {
  return !word.starts_with('-') &&
         std::ranges::any_of(std::array{".cu", ".cpp", ".cc", ".cxx", ".c", ".o"},
                             [&](const char *suffix) { return word.ends_with(suffix); });
}

/// Takes `NAME=VALUE` or `NAME VALUE` from the front of `words`.
bool takeOption(std::span<const std::string> &words, const std::string &name, std::string &value) {
  if (words[0] != name && !words[0].starts_with(name + "="))
    return false;
  const bool separate = words[0] == name;
  value = !separate ? words[0].substr(name.size() + 1) : words.size() > 1 ? words[1] : "";
  if (value.empty())
    fail("{} needs a value; see hone run --help", name);
  words = words.subspan(separate ? 2 : 1);
  return true;
}

RunRequest parseRequest(std::span<const std::string> words) {
  RunRequest request;
  while (!words.empty() && words[0] != "--" && request.program.empty()) {
    if (takeOption(words, "--device", request.device) || takeOption(words, "--report", request.report))
      continue;
    if (words[0] == "--check")
      fail("--check is not available yet; run without it");
    // All after a program's name is its own: test runners put no "--" there.
    if (request.buildArguments.empty() && !words[0].starts_with('-') && !isSource(words[0]))
      request.program = words[0];
    else
      request.buildArguments.push_back(words[0]);
    words = words.subspan(1);
  }
  if (!words.empty() && words[0] == "--")
    words = words.subspan(1);
  request.programArguments.assign(words.begin(), words.end());
  if (!request.program.empty() || std::ranges::any_of(request.buildArguments, isSource))
    return request;
  if (request.buildArguments.empty())
    fail("nothing to run; give CUDA sources or a program");
  fail("'{}' is no option of hone run, and there is no source to compile with it; see hone run --help",
       request.buildArguments.front());
}

void requestReport(const std::string &file, Device device) {
  if (device == Device::Gpu)
    fail("--report is not available on a GPU yet; add --device=emulator");
  // The program may change its folder, and an older report must not pass for this run's.
  const fs::path path = fs::absolute(file);
  if (fs::is_regular_file(fs::symlink_status(path)))
    unlink(path.c_str());
  if (fs::is_directory(path) || access((fs::exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0)
    fail("cannot write the report {}; name a file in a writable folder", file);
  setenv("HONE_REPORT", path.c_str(), /*replace=*/1);
}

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
int buildProgram(const Words &arguments, Device device, const fs::path &program) {
  const auto choosesArchitecture = [](const std::string &word) {
    return std::ranges::any_of(std::array{"-arch", "--gpu-", "-code", "-gencode", "--generate-code"},
                               [&](const char *prefix) { return word.starts_with(prefix); });
  };
  Words command = {installPrefix() / "bin/honecc"};
  if (device == Device::Gpu && std::ranges::none_of(arguments, choosesArchitecture))
    command.emplace_back("-arch=native");
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.insert(command.end(), {"-cudart", "shared", "-o", program});
  return runProcess({.arguments = command, .descriptors = {{STDOUT_FILENO, STDERR_FILENO}}});
}

/// Becomes the program, which thereby has our streams, signals and exit status.
[[noreturn]] void becomeProgram(const fs::path &file, std::string name, Words arguments, Device device) {
  selectRuntime(device);
  std::vector<char *> argv = {name.data()};
  for (std::string &argument : arguments)
    argv.push_back(argument.data());
  argv.push_back(nullptr);
  execv(file.c_str(), argv.data());
  fail("cannot run {}: {}", name, std::strerror(errno));
}

} // namespace

int runCommand(std::span<const std::string> arguments) {
  const RunRequest request = parseRequest(arguments);
  const Device device = chooseDevice(request.device);
  if (!request.report.empty())
    requestReport(request.report, device);

  if (!request.program.empty()) {
    const fs::path program = findProgram(request.program);
    if (device == Device::Emulator)
      checkEmulable(program);
    becomeProgram(program, request.program, request.programArguments, device);
  }

  // Only a descriptor outlives the folder, so nothing is left however the program ends.
  const std::string name = fs::path(*std::ranges::find_if(request.buildArguments, isSource)).stem();
  int descriptor = -1;
  {
    const ScratchFolder folder;
    const fs::path program = folder.path() / name;
    if (const int status = buildProgram(request.buildArguments, device, program))
      return status;
    descriptor = open(program.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || access(program.c_str(), X_OK) != 0)
      fail("these options build no program; remove -c, -ptx, --dryrun or the like");
  }
  becomeProgram(fmt::format("/proc/self/fd/{}", descriptor), name, request.programArguments, device);
}

} // namespace hone::cli
