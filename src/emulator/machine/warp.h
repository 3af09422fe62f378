#pragma once

#include "emulator/machine/collectives.h"
#include "emulator/machine/launch.h"
#include "emulator/machine/spin_detector.h"

namespace hone::emulator {

/// 32 threads, scheduled independently as since Volta. It runs the ops and terminators of their paths.
class Warp {
public:
  enum class State : uint8_t { Runnable, AtBarrier, Finished };

  /// What a warp asks of its block once all its threads have reached a barrier.
  struct BarrierRequest {
    unsigned barrier = 0;
    /// 0 for the whole block.
    unsigned threadCount = 0;
    bool waits = true;
    unsigned votes = 0;
    unsigned trueVotes = 0;
  };

  void start(ThreadBlock &owner, unsigned warpIndex);

  /// Runs until the warp is finished or at a barrier. It stays runnable only if it spins on memory that
  /// others must change.
  State run();

  State state() const { return state_; }
  BarrierRequest barrierRequest();
  void leaveBarrier();

  template <class T> Lanes<T> &lanes(Slot slot) const { return slot.lanes<T>(registerTop_); }
  template <class T> T read(Slot slot, unsigned lane) const { return fromWord<T>(lanes<T>(slot)[lane]); }
  /// Only the active lanes change.
  template <class W>
  [[gnu::always_inline]] void write(Slot slot, const std::array<W, warpSize> &values) const {
    writeLanes(lanes<W>(slot), values, active);
  }

  /// Whether in its last run it did nothing but see the same again, or it cannot run.
  bool onlyPolled() const { return state_ != State::Runnable || spinning.onlyPolled(); }
  /// Whether it has made no progress, and is in a state that it was in at an earlier call.
  bool repeatsItself() { return spinning.repeatsItself(paths_.all(), stack.local); }
  /// Names a thread that spins or else waits, and its line.
  std::string describeWait() const;
  /// "block (1,0,0), thread (36,0,0)"
  std::string describeThread(unsigned lane) const;

  /// The lanes that the running op is for.
  Mask active = 0;
  /// The lanes of the running path; `active` is smaller under a guard.
  Mask converged = 0;
  /// The lanes that have not exited.
  Mask live = 0;
  unsigned index = 0;
  ThreadBlock *block = nullptr;
  const Launch *launch = nullptr;
  /// Null unless the launch is measured.
  Meter *meter = nullptr;
  /// Null unless the kernel is watched.
  Observer *observer = nullptr;
  CallStack stack{*this};
  SpinDetector spinning;
  Collectives collectives;
  /// How often each thread has arrived at the cluster's barrier.
  Lanes<uint32_t> clusterArrivals{};
  /// What cudaGetLastError gives each thread.
  Lanes<uint32_t> lastError{};

private:
  void enter(const Path &path);
  [[gnu::always_inline]] void runReadyPaths();
  [[gnu::always_inline]] void followBlocks(Path &path, unsigned horizon);
  [[gnu::always_inline]] void diverge(Path &path, Mask taking, unsigned &horizon);
  [[gnu::noinline]] void leaveBlock(const Path &path);
  void branchThroughTable(const Path &path);
  void call(const Path &path, const Routine &callee);
  void callIndirectly(const Path &path);
  [[gnu::always_inline]] void publish(const Terminator &end, Mask mask);
  void runCompletion(const Terminator &end);
  void release(Path::State waiting, Mask lanes);
  bool releaseCollectives(bool evenIncomplete);
  void passClusterBarrier();
  [[noreturn]] void rethrowWithLine() const;

  /// That of the running frame.
  uintptr_t registerTop_ = 0;
  /// For naming the line of a fault. Without an op, it is that of the block's terminator.
  const BasicBlock *block_ = nullptr;
  const Op *op_ = nullptr;
  State state_ = State::Finished;
  PathScheduler paths_;
};

} // namespace hone::emulator
