#include "runtime/compiles/workers.h"

#include "support/files.h"
#include "support/hidden_process.h"
#include "support/threads.h"

#include <algorithm>

#include <unistd.h>

namespace hone::runtime {

Workers::Workers(size_t most) : most_(most), environment_(currentEnvironment()) {
  // A helper is no part of what the program's run is to record.
  for (const char *name : {"LD_PRELOAD", "CUDA_INJECTION64_PATH", "HONE_REPORT"})
    environment_.erase(name);
}

std::optional<std::string> Workers::variable(const std::string &name) const {
  const auto found = environment_.find(name);
  return found == environment_.end() || found->second == "" ? std::nullopt : found->second;
}

void Workers::add(std::function<void()> task, bool isUrgent) {
  std::unique_lock lock(mutex_);
  if (stopped_) {
    lock.unlock();
    return task();
  }
  if (unfinished_ >= threads_.size() && threads_.size() < most_)
    threads_.push_back(startWithoutSignals([this] { work(); }));
  ++unfinished_;
  waiting_.insert(isUrgent ? std::ranges::find(waiting_, false, &Task::isUrgent) : waiting_.end(),
                  {std::move(task), isUrgent});
  changed_.notify_all();
}

bool Workers::waitUntil(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return unfinished_ == 0; });
}

void Workers::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  std::ranges::for_each(threads, &std::thread::join);
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return stopped_ || !waiting_.empty(); });
    if (waiting_.empty())
      return;
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task.work();
    lock.lock();
    --unfinished_;
    changed_.notify_all();
  }
}

std::optional<Workers::Output> Workers::run(std::vector<std::string> arguments, std::string_view input,
                                            std::chrono::milliseconds timeLimit) const {
  if (stopped_)
    return std::nullopt;
  const MemoryFile given(input), output, messages;
  const Command command{.arguments = std::move(arguments),
                        .environment = environment_,
                        .descriptors = {{STDIN_FILENO, given.descriptor()},
                                        {STDOUT_FILENO, output.descriptor()},
                                        {STDERR_FILENO, messages.descriptor()}},
                        .isolated = true,
                        .inheritsEnvironment = false};
  const std::optional<int> status =
      runHidden(command, stopped_, std::chrono::steady_clock::now() + timeLimit);
  if (!status)
    return std::nullopt;
  const std::string said = messages.read();
  return Output{*status, output.read(), said.substr(0, said.find_last_not_of('\n') + 1)};
}

} // namespace hone::runtime
