#pragma once

#include "support/process.h"

#include <chrono>

namespace hone::measure {

/// How one run of a program went.
struct Outcome {
  /// As a shell reports it.
  int status = 0;
  bool timedOut = false;
  std::string output;
  std::string errors;
  double seconds = 0;
  /// With that of the processes that it has waited for.
  double processorSeconds = 0;

  /// Empty if it succeeded. Else its status, and the line that most likely says why.
  std::string failure() const;
};

using TimeLimit = std::optional<std::chrono::duration<double>>;

/// Runs it with `input` on stdin, and keeps what it prints. Past the limit, it is killed with its children.
Outcome runTrial(Command command, TimeLimit limit = {}, std::string_view input = {});

std::vector<std::string> splitLines(const std::string &text);

} // namespace hone::measure
