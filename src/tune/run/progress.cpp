#include "tune/run/progress.h"

#include <fmt/format.h>

#include <unistd.h>

namespace hone::tune {

constexpr const char *eraseLine = "\r\033[K";

Progress::Progress(std::string activity, size_t total, bool isShown)
    : activity_(std::move(activity)), total_(total), isShown_(isShown), isTerminal_(isatty(STDERR_FILENO)) {}

Progress::~Progress() {
  if (isShown_ && isTerminal_)
    std::fputs(eraseLine, stderr);
}

void Progress::show(size_t done) {
  if (!isShown_ || Clock::now() < next_)
    return;
  next_ = Clock::now() + std::chrono::milliseconds(isTerminal_ ? 100 : 5000);
  fmt::print(stderr, "{}hone: {} {} of {}{}", isTerminal_ ? eraseLine : "", activity_, done,
             std::max(done, total_), isTerminal_ ? "" : "\n");
}

} // namespace hone::tune
