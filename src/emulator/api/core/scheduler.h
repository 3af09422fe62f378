#pragma once

// Work runs inside the call that submits it, which is quick and repeatable. Only what waits for someone is
// left behind, with all that must come after it. Then a thread of the emulator gives it turns, as do calls
// that wait.

#include "emulator/machine/grid_run.h"

#include <functional>
#include <set>
#include <thread>

namespace hone::emulator {

class Context;
class Operation;

using OperationPtr = std::shared_ptr<Operation>;
/// Null stands for one that has finished.
using Operations = std::vector<OperationPtr>;

/// Called for each turn of an operation.
using Task = std::function<Progress(Operation &)>;

class Operation : public std::enable_shared_from_this<Operation> {
public:
  bool isFinished() const { return !context; }

  /// Null once it has finished.
  std::shared_ptr<Context> context;
  /// Otherwise it is skipped once a kernel of its context has failed.
  bool runsAfterFailure = false;
  /// A task that is Stuck says here what it is.
  std::string name;
  /// Set for the last turn of a task that is Stuck beyond help. It is to say so, and fail.
  bool isDeadlocked = false;
  /// For the task's own use.
  std::chrono::steady_clock::time_point time;
  /// On the timeline of a busy device: what it takes, and once it has finished, when it ends.
  double nanoseconds = 0, end = 0;

private:
  friend class Scheduler;

  Task task_;
  uint64_t number_ = 0;
  unsigned unfinishedPredecessors_ = 0;
  Operations successors_;
  /// The submitting thread, for as long as that runs it before its call returns.
  std::thread::id runner_;
};

inline bool isFinished(const OperationPtr &operation) { return !operation || operation->isFinished(); }

/// A task that needs one turn.
Task atOnce(auto action) {
  return [action = std::move(action)](Operation &) mutable {
    action();
    return Progress::Finished;
  };
}

class Scheduler {
public:
  /// Nothing runs before `runSubmitted`. An empty task only joins its predecessors.
  OperationPtr add(Context &context, Task task, const Operations &predecessors);
  /// For a task: its next turn is to come only after `predecessor`.
  void postpone(Operation &operation, const OperationPtr &predecessor);
  Operations unfinishedOf(const Context &context) const;

  // Each of these may let go of the lock.

  /// Runs what this thread has added, as far as it gets without waiting for anyone.
  void runSubmitted();
  /// If nothing can ever end the wait, the operations that are stuck fail with a message.
  void waitFor(const OperationPtr &operation);
  void waitUntilIdle(const Context &context);

private:
  struct Earlier {
    bool operator()(const OperationPtr &a, const OperationPtr &b) const { return a->number_ < b->number_; }
  };

  Progress takeTurn(const OperationPtr &operation);
  void finish(Operation &operation);
  Progress runRound();
  void runUntil(const std::function<bool()> &isDone, bool hostWaits);
  void failStuckOperations();
  void startBackgroundThread();
  friend bool othersWantATurn();

  /// Those whose predecessors have finished.
  std::set<OperationPtr, Earlier> ready_;
  uint64_t lastNumber_ = 0;
  bool inATurn_ = false;
  bool sharesTurns_ = false;
  /// The process whose background thread is running, or 0.
  pid_t backgroundProcess_ = 0;
};

Scheduler &scheduler();

/// For a grid's turn: whether a thread waits for the lock, or other work for its turn.
bool othersWantATurn();

} // namespace hone::emulator
