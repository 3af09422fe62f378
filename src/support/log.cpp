#include "support/log.h"

#include "support/environment.h"

#include <unistd.h>

namespace hone {

bool logEnabled() {
  static const bool enabled = environmentValue("HONE_LOG").value_or("0") != "0";
  return enabled;
}

void printNote(std::string_view text) {
  // Not through stdio: its lock and buffer belong to the user's program.
  const std::string line = fmt::format("hone: {}\n", text);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

} // namespace hone
