#include "emulator/api/core/scheduler.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "emulator/api/core/host_threads.h"
#include "emulator/api/core/reporting.h"
#include "support/log.h"
#include "support/threads.h"

#include <cassert>
#include <unistd.h>

namespace hone::emulator {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long a call stays for work that polls, as that may be a loop with an end of its own.
constexpr auto longestStayForPolling = 5ms;
constexpr Clock::duration shortestPause = 20us, longestPause = 1ms;
/// How often a blocked host looks for a deadlock. It takes two looks.
constexpr auto deadlockInterval = 500ms;
constexpr auto timeBeforeWarning = 10s;

/// From then on, only calls that wait give turns: what kernels use is being destroyed.
bool processIsExiting = false;

} // namespace

Scheduler &scheduler() {
  static Scheduler &instance = *new Scheduler;
  return instance;
}

bool othersWantATurn() { return apiMutex().isWanted() || scheduler().sharesTurns_; }

OperationPtr Scheduler::add(Context &context, Task task, const Operations &predecessors) {
  const auto operation = std::make_shared<Operation>();
  operation->context = context.shared_from_this();
  operation->task_ = std::move(task);
  operation->number_ = ++lastNumber_;
  operation->runner_ = std::this_thread::get_id();
  for (const OperationPtr &predecessor : predecessors)
    postpone(*operation, predecessor);
  if (operation->unfinishedPredecessors_ == 0)
    ready_.insert(operation);
  return operation;
}

void Scheduler::postpone(Operation &operation, const OperationPtr &predecessor) {
  if (isFinished(predecessor))
    return;
  assert(!operation.isFinished() && predecessor.get() != &operation);
  predecessor->successors_.push_back(operation.shared_from_this());
  if (operation.unfinishedPredecessors_++ == 0)
    ready_.erase(predecessor->successors_.back());
}

Progress Scheduler::takeTurn(const OperationPtr &operation) {
  assert(!inATurn_ && ready_.contains(operation) && operation->unfinishedPredecessors_ == 0);
  Context &context = *operation->context;
  Progress progress = Progress::Finished;
  if (operation->task_ && (context.failure == cudaSuccess || operation->runsAfterFailure)) {
    inATurn_ = true;
    // What was right when it was submitted may be wrong now, such as a copy whose memory has been freed.
    const double before = modelledTimeSoFar();
    const cudaError_t status = statusOf([&] { progress = operation->task_(*operation); });
    operation->nanoseconds += modelledTimeSoFar() - before;
    inATurn_ = false;
    if (status != cudaSuccess)
      context.failure = status;
  }
  // Whichever thread gave it the turn, as LongRunning is reported only once.
  if (progress == Progress::LongRunning || progress == Progress::Stuck)
    operation->runner_ = {};
  if (progress == Progress::Finished)
    finish(*operation);
  return progress;
}

void Scheduler::finish(Operation &operation) {
  assert(!operation.isFinished());
  ready_.erase(operation.shared_from_this());
  operation.end = operation.context->queue.add(operation.nanoseconds);
  operation.task_ = nullptr;
  operation.context = nullptr;
  for (OperationPtr &successor : std::exchange(operation.successors_, {})) {
    assert(successor->unfinishedPredecessors_ > 0);
    if (--successor->unfinishedPredecessors_ == 0)
      ready_.insert(std::move(successor));
  }
}

void Scheduler::runSubmitted() {
  std::optional<Clock::time_point> pollingSince;
  while (!inATurn_) {
    const auto next = std::ranges::find(ready_, std::this_thread::get_id(), &Operation::runner_);
    if (next == ready_.end())
      break;
    const OperationPtr operation = (*next)->shared_from_this();
    const Progress progress = takeTurn(operation);
    if (progress != Progress::Polling)
      pollingSince.reset();
    else if (!pollingSince)
      pollingSince = Clock::now();
    if (pollingSince && Clock::now() - *pollingSince > longestStayForPolling) {
      operation->runner_ = {};
      pollingSince.reset();
    } else if (progress == Progress::Working || progress == Progress::Polling) {
      apiMutex().giveWay();
    }
  }
  if (!ready_.empty())
    startBackgroundThread();
}

/// Gives each ready operation a turn, and returns the most progress that any made.
Progress Scheduler::runRound() {
  Progress most = Progress::Stuck;
  for (const OperationPtr &operation : Operations(ready_.begin(), ready_.end())) {
    sharesTurns_ = ready_.size() > 1;
    if (ready_.contains(operation))
      most = std::min(most, takeTurn(operation));
  }
  sharesTurns_ = false;
  return most;
}

void Scheduler::runUntil(const std::function<bool()> &isDone, bool hostWaits) {
  const BlockedThread blocked;
  Clock::duration pause = shortestPause;
  Clock::time_point stuckSince = Clock::now(), lastLook = stuckSince;
  bool hadNoWriter = false, warned = false;
  // A signal handler that interrupts a turn cannot wait for it.
  while (!inATurn_ && !isDone()) {
    // Looked at before the round, which then shows whether a thread's last act has helped.
    const Clock::time_point start = Clock::now();
    const bool looks = hostWaits && start - lastLook > deadlockInterval;
    const bool noWriter = looks && !addressSpace().othersCouldWrite() && !anotherThreadCouldAct();
    const Progress progress = runRound();
    const Clock::time_point now = Clock::now();
    if (progress != Progress::Stuck) {
      stuckSince = lastLook = now;
      hadNoWriter = false;
    } else if (looks) {
      lastLook = now;
      if (std::exchange(hadNoWriter, noWriter) && noWriter)
        failStuckOperations();
      else if (now - stuckSince > timeBeforeWarning && !std::exchange(warned, true))
        printNote(fmt::format("{} still waits, and only another thread or process can release it",
                              (*ready_.begin())->name));
    }
    if (progress < Progress::Polling) {
      pause = shortestPause;
      apiMutex().giveWay();
    } else {
      // Waiting work takes at most half of the time.
      const ApiMutex::Released released;
      std::this_thread::sleep_for(std::max(pause, now - start));
      pause = std::min(2 * pause, longestPause);
    }
  }
}

void Scheduler::failStuckOperations() {
  for (const OperationPtr &operation : ready_)
    operation->isDeadlocked = true;
  runRound();
}

void Scheduler::waitFor(const OperationPtr &operation) {
  if (!isFinished(operation))
    runUntil([awaited = operation] { return awaited->isFinished(); }, true);
  if (operation)
    waitUntil(operation->end);
}

Operations Scheduler::unfinishedOf(const Context &context) const {
  Operations unfinished;
  std::set<const Operation *> seen;
  for (Operations frontier(ready_.begin(), ready_.end()); !frontier.empty();) {
    const OperationPtr operation = std::move(frontier.back());
    frontier.pop_back();
    if (!seen.insert(operation.get()).second)
      continue;
    if (operation->context.get() == &context)
      unfinished.push_back(operation);
    std::ranges::copy(operation->successors_, std::back_inserter(frontier));
  }
  return unfinished;
}

void Scheduler::waitUntilIdle(const Context &context) {
  // Not for work that other threads submit meanwhile, as there might be no end to it.
  waitUntil(context.queue.end());
  for (const OperationPtr &operation : unfinishedOf(context))
    waitFor(operation);
}

void Scheduler::startBackgroundThread() {
  if (backgroundProcess_ == getpid())
    return;
  [[maybe_unused]] static const int exitHandler = std::atexit([] {
    const std::lock_guard lock(apiMutex());
    processIsExiting = true;
  });
  startWithoutSignals([this] {
    const std::lock_guard lock(apiMutex());
    runUntil([this] { return ready_.empty() || processIsExiting; }, false);
    backgroundProcess_ = 0;
  }).detach();
  backgroundProcess_ = getpid();
}

} // namespace hone::emulator
