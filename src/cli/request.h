#pragma once

#include "measure/device.h"

#include <optional>
#include <string>
#include <vector>

namespace hone::cli {

using Words = std::vector<std::string>;

/// What `hone run`, `hone compare` and `hone explain` are asked to build and run.
struct Request {
  std::string device = "auto";
  std::string report;
  bool checks = false;
  bool samples = false;
  bool asProfiled = false;
  bool isBusy = false;
  /// The shell command that builds `program`, if `hone compare` is given one.
  std::string buildCommand;
  /// What that command and the program only read.
  Words sharedPaths;
  /// Either sources and their options, or a program.
  Words buildArguments;
  std::string program;
  Words programArguments;

  std::optional<std::filesystem::path> firstSource() const;
  /// The name of the first source, without its folder and suffix.
  std::string programName() const;
  bool choosesArchitecture() const;
};

bool isSource(const std::string &word);

/// Its absolute path. Removes an older report, which must not pass for this run's, and throws if no new one
/// could be written.
std::filesystem::path prepareReport(const std::string &file);

} // namespace hone::cli
