#include "cli/command_line.h"

#include <fmt/core.h>

int main(int argc, char **argv) {
  try {
    return hone::cli::runCommandLine({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    fmt::print(stderr, "hone: error: {}\n", error.what());
    return 1;
  }
}
