#include "cli/request.h"

#include "driver/options/written_arguments.h"
#include "support/error.h"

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
