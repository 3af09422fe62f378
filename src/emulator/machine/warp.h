#pragma once

#include "emulator/machine/launch.h"
#include "emulator/machine/local_memory.h"

#include <deque>

namespace hone::emulator {

class ThreadBlock;

/// 32 threads, scheduled independently as since Volta. Lanes at the same place form a path and run together;
/// always running the path of lowest rank makes paths meet again as early as they can.
class Warp {
public:
  enum class State : uint8_t { Runnable, AtBarrier, Finished };

  /// What a warp asks of its block once all its threads have reached a barrier.
  struct BarrierRequest {
    unsigned barrier = 0;
    /// 0 for the whole block.
    unsigned threadCount = 0;
    bool waits = true;
    unsigned voters = 0;
    unsigned ayes = 0;
  };

  void start(ThreadBlock &owner, unsigned warpIndex);

  /// Runs until the warp is finished or at a barrier. It stays runnable only if it spins on memory that
  /// others must change.
  State run();
  State state() const { return state_; }
  BarrierRequest barrierRequest();
  void leaveBarrier();

  template <class T> Lanes<T> &lanes(Slot slot) const {
    return *reinterpret_cast<Lanes<T> *>(slot.location + (registerTop_ & slot.location >> 63));
  }
  template <class T> T read(Slot slot, unsigned lane) const { return fromWord<T>(lanes<T>(slot)[lane]); }
  /// Only the active lanes change.
  template <class W>
  [[gnu::always_inline]] void write(Slot slot, const std::array<W, warpSize> &values) const {
    writeLanes(lanes<W>(slot), values, active);
  }

  /// The running function's part of local memory.
  uint32_t stackBase() const { return frame_->stackBase; }
  uint32_t stackEnd() const { return frame_->stackEnd; }
  /// Makes room at the end of the stack for all active lanes, and returns its address.
  uint32_t growStack(uint64_t bytes, uint32_t alignment);
  void shrinkStack(uint32_t end);

  /// Notes a look at memory that others may change. Seeing the same again and again is taken for spinning.
  void notePoll(uint64_t observation);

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
  LocalMemory local;
  /// How often each thread has arrived at the cluster's barrier.
  Lanes<uint32_t> clusterArrivals{};
  /// What cudaGetLastError gives each thread.
  Lanes<uint32_t> lastError{};

  /// For a collective's completion: the lanes that took part, and the value that each published.
  Mask participants = 0;
  Lanes<uint64_t> published{};

private:
  struct Frame {
    const Routine *routine = nullptr;
    Frame *caller = nullptr;
    const BasicBlock *callSite = nullptr;
    unsigned depth = 0;
    uint32_t stackBase = 0, stackEnd = 0;
    /// The lanes that have yet to return.
    Mask lanes = 0;
    std::vector<Row> registers;
  };

  struct Path {
    /// A path at a collective or barrier waits in its block's terminator.
    enum class State : uint8_t { Ready, Spinning, AtCollective, AtBarrier, AtClusterBarrier };

    const BasicBlock *block;
    Frame *frame;
    Mask lanes;
    State state = State::Ready;
  };

  // warp.cpp: choosing and running paths.
  void enter(const Path &path);
  void schedule(const Path &path);
  bool takeReadyPath(Path &path, unsigned &horizon);
  void runPath(Path path, unsigned horizon);
  [[gnu::always_inline]] void followBlocks(Path &path, unsigned horizon);
  bool shouldYield();
  void leaveBlock(const Path &path);
  void branchThroughTable(const Path &path);
  [[noreturn]] void rethrowWithPlace(const BasicBlock &place) const;

  // warp_calls.cpp
  Frame *newFrame(const Routine &routine, Frame *caller, Mask lanes);
  void callIndirectly(const Path &path);
  void call(const Path &path, const Routine &callee);
  void returnFrom(const Path &path);
  void copyStackObjects(std::span<const StackObject> from, uint32_t fromBase, std::span<const StackObject> to,
                        uint32_t toBase, Mask lanes);

  // warp_synchronization.cpp
  void arriveAtCollective(const Path &path);
  bool releaseCollectives(bool evenIncomplete);
  void release(Path::State waiting, Mask lanes);
  void passClusterBarrier();
  void complete(const Path &path);

  uintptr_t registerTop_ = 0;
  Frame *frame_ = nullptr;
  const Op *op_ = nullptr;
  State state_ = State::Finished;
  std::vector<Path> paths_;
  std::deque<Frame> frames_;
  std::vector<Frame *> freeFrames_;
  Mask atCollective_ = 0;
  Lanes<Mask> awaited_{};
  unsigned iterations_ = 0;
  unsigned futilePolls_ = 0;
  unsigned novelPolls_ = 0;
  std::array<uint64_t, 8> recentPolls_{};
};

} // namespace hone::emulator
