#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

namespace hone::cli {

/// Says on stderr what a long command is doing: at each step, and now and then during one.
class Progress {
public:
  Progress();
  ~Progress();

  /// A reminder of the step quotes the last line of the file `log`, if one is named.
  void begin(std::string step, std::filesystem::path log = {});

private:
  void remind();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string step_;
  std::filesystem::path log_;
  std::chrono::steady_clock::time_point start_;
  bool done_ = false;
  std::thread reminder_;
};

} // namespace hone::cli
