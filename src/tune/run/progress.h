#pragma once

#include <chrono>
#include <string>

namespace hone::tune {

/// A count on stderr: in place on a terminal, and else a line now and then.
class Progress {
public:
  /// `total` may be exceeded.
  Progress(std::string activity, size_t total, bool isShown);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  void show(size_t done);

private:
  using Clock = std::chrono::steady_clock;

  const std::string activity_;
  const size_t total_;
  const bool isShown_, isTerminal_;
  Clock::time_point next_;
};

} // namespace hone::tune
