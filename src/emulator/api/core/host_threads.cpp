#include "emulator/api/core/host_threads.h"

#include <filesystem>
#include <fstream>
#include <linux/futex.h>
#include <set>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

namespace hone::emulator {
namespace {

namespace fs = std::filesystem;

const char *const threadFolder = "/proc/self/task";

std::multiset<pid_t> &blockedThreads() {
  static auto &threads = *new std::multiset<pid_t>;
  return threads;
}

/// As at a mutex, a condition variable or a join, all without a time limit.
bool sleepsUntilWoken(const fs::path &thread) {
  std::ifstream file(thread / "syscall");
  long call = 0;
  uint64_t address = 0, operation = 0, value = 0, timeLimit = 0;
  if (!(file >> call >> std::hex >> address >> operation >> value >> timeLimit) || call != SYS_futex ||
      timeLimit != 0)
    return false;
  // Another process could wake a futex that is not private, but one that holds a thread's id is a join.
  std::error_code ignored;
  return (operation & FUTEX_PRIVATE_FLAG) != 0 ||
         fs::exists(fs::path(threadFolder) / std::to_string(static_cast<uint32_t>(value)), ignored);
}

bool timerIsSet() {
  itimerval alarm{};
  getitimer(ITIMER_REAL, &alarm);
  return timerisset(&alarm.it_value) || std::ifstream("/proc/self/timers").peek() != EOF;
}

} // namespace

BlockedThread::BlockedThread() { blockedThreads().insert(gettid()); }
BlockedThread::~BlockedThread() { blockedThreads().erase(blockedThreads().find(gettid())); }

bool anotherThreadCouldAct() {
  std::error_code error;
  for (const fs::directory_entry &thread : fs::directory_iterator(threadFolder, error))
    if (!blockedThreads().contains(std::stoi(thread.path().filename())) && !sleepsUntilWoken(thread))
      return true;
  return error || timerIsSet();
}

} // namespace hone::emulator
