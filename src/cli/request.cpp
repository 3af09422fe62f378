#include "cli/request.h"

#include "driver/options/written_arguments.h"
#include "support/error.h"
#include "support/options.h"

#include <algorithm>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;

bool isSource(const std::string &word) {
  using enum driver::Language;
  const driver::Language language = driver::languageByName(word).value_or(Unknown);
  return !word.starts_with('-') &&
         (language == Cuda || language == C || language == Cxx || word.ends_with(".o"));
}

std::optional<fs::path> Request::firstSource() const {
  for (const driver::WrittenArgument &argument : driver::argumentsIn(buildArguments))
    if (isSource(argument.words[0]))
      return argument.words[0];
  return std::nullopt;
}

std::string Request::programName() const { return firstSource().value_or("").stem(); }

bool Request::choosesArchitecture() const {
  return std::ranges::any_of(driver::argumentsIn(buildArguments), driver::choosesArchitecture);
}

Request parseRequest(std::string_view command, std::span<const std::string> words) {
  Request request;
  while (!words.empty() && words[0] != "--" && request.program.empty()) {
    if (takeOption(words, "--device", request.device) || takeOption(words, "--report", request.report))
      continue;
    if (command == "compare" && takeOption(words, "--build", request.buildCommand))
      continue;
    if (std::string path; command == "compare" && takeOption(words, "--share", path)) {
      request.sharedPaths.push_back(path);
      continue;
    }
    if (words[0] == "--check" && command != "run")
      fail("--check is an option of hone run");
    if (words[0] == "--gpu" || words[0].starts_with("--gpu="))
      fail("--gpu is an option of hone explain and hone tune; HONE_EMULATOR_ARCH chooses the emulator's GPU");
    // All after a program's name is its own: test runners put no "--" there.
    if (words[0] == "--check")
      request.checks = true;
    else if (request.buildArguments.empty() && !words[0].starts_with('-') && !isSource(words[0]))
      request.program = words[0];
    else
      request.buildArguments.push_back(words[0]);
    words = words.subspan(1);
  }
  if (!words.empty() && words[0] == "--")
    words = words.subspan(1);
  if (request.program.empty() && request.buildArguments.empty() && !words.empty()) {
    request.program = words[0];
    words = words.subspan(1);
  }
  request.programArguments.assign(words.begin(), words.end());
  if (!request.buildArguments.empty() && !request.firstSource())
    fail("'{0}' is no option of hone {1}, and there is no source to compile with it; see hone {1} --help",
         request.buildArguments.front(), command);
  return request;
}

fs::path prepareReport(const std::string &file) {
  const fs::path path = fs::absolute(file);
  if (isSource(path))
    fail("the report would replace {}; write --report=FILE.json", file);
  if (fs::is_regular_file(fs::symlink_status(path)))
    unlink(path.c_str());
  if (fs::is_directory(path) || access((fs::exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0)
    fail("cannot write the report {}; name a file in a writable folder", file);
  return path;
}

} // namespace hone::cli
