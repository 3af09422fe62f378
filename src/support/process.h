#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace hone {

/// Changes to our environment; an empty optional removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

Environment currentEnvironment();

struct Command {
  /// The program, looked up on PATH if it has no slash, and its arguments. No shell is involved.
  std::vector<std::string> arguments;
  Environment environment;
  /// Descriptors of the child, each with the one of ours that it copies.
  std::map<int, int> descriptors;
  /// Starts a process group with default signal handling and no descriptors past the standard streams.
  bool isolated = false;
  /// Where it runs; empty for our own folder.
  std::string folder;
  /// If not, `environment` is all of it.
  bool inheritsEnvironment = true;
};

pid_t startProcess(const Command &command);

/// The exit status as a shell reports it: 128 plus the number of a fatal signal. -1 if the child was
/// reaped elsewhere.
int waitForProcess(pid_t process);

inline int runProcess(const Command &command) { return waitForProcess(startProcess(command)); }

enum class Streams { Output, Errors, Both };

struct CapturedRun {
  int status;
  std::string text;
};

/// Runs a command by means of `run`, and collects what it writes to `streams`.
CapturedRun runCaptured(Command command, Streams streams,
                        const std::function<int(const Command &)> &run = runProcess);

} // namespace hone
