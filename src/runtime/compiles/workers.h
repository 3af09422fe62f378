#pragma once

#include "support/process.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>

#include <mutex>
#include <thread>

namespace hone::runtime {

/// Threads in the user's process that run Hone's helper programs. Each starts when a task finds none free.
class Workers {
public:
  /// What a helper has written.
  struct Output {
    int status;
    std::string text, messages;
  };

  explicit Workers(size_t most);
  ~Workers() { stop(); }

  /// An urgent task goes before all others that are waiting. Each is run, if only after `stop`.
  void add(std::function<void()> task, bool isUrgent = true);
  /// Returns whether all tasks have ended by then.
  bool waitUntil(std::chrono::steady_clock::time_point deadline);
  /// Kills the helpers under way, and all later ones fail.
  void stop();
  bool hasStopped() const { return stopped_; }

  /// For a task. Nothing if the helper was killed, by `stop` or at its time limit.
  std::optional<Output> run(std::vector<std::string> arguments, std::string_view input,
                            std::chrono::milliseconds timeLimit) const;
  /// As it was at the start: the program may change it while a thread of ours would be reading.
  std::optional<std::string> variable(const std::string &name) const;

private:
  struct Task {
    std::function<void()> work;
    bool isUrgent;
  };

  void work();

  const size_t most_;
  Environment environment_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  size_t unfinished_ = 0;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> threads_;
};

} // namespace hone::runtime
