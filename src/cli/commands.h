#pragma once

#include <span>
#include <string>

namespace hone::cli {

/// Each takes the words after its name, and returns the exit status.
int runCommand(std::span<const std::string> arguments);
int compareCommand(std::span<const std::string> arguments);
int explainCommand(std::span<const std::string> arguments);
int tuneCommand(std::span<const std::string> arguments);
int toolkitCommand(std::span<const std::string> arguments);
int inspectCommand(std::span<const std::string> arguments);
int cacheCommand(std::span<const std::string> arguments);

} // namespace hone::cli
