#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace hone {

/// A thread of ours in the user's process. It inherits a full mask, so none of the program's signal handlers
/// runs on it.
template <class Work> std::thread startWithoutSignals(Work work) {
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before;
  } const blocked;
  return std::thread(std::move(work));
}

} // namespace hone
