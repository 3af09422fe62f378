#pragma once

#include "emulator/machine/local_memory.h"

#include <memory>

namespace hone::emulator {

/// One call of a routine by some lanes of a warp.
struct Frame {
  const Routine *routine = nullptr;
  /// Null for the kernel's own frame.
  Frame *caller = nullptr;
  const BasicBlock *callSite = nullptr;
  unsigned depth = 0;
  /// Its part of local memory.
  uint32_t stackBase = 0, stackEnd = 0;
  /// The lanes that have yet to return.
  Mask lanes = 0;
  std::vector<Row> registers;
  uintptr_t registerTop = 0;
};

/// The frames and local memory of a warp. Lanes that have diverged make their own calls, so the frames form a
/// tree. What adds to a stack throws a Fault if that overflows.
class CallStack {
public:
  explicit CallStack(const Warp &warp) : warp_(warp) {}

  /// Drops all frames, and makes the kernel's.
  Frame &start(const Routine &kernel, Mask lanes);
  /// Makes the frame of the call that ends `site`, and passes the arguments.
  Frame &call(Frame &caller, const BasicBlock &site, const Routine &callee, Mask lanes);
  /// Passes the results. The next call may reuse the frame, once all its lanes have returned.
  void returnFrom(Frame &frame, Mask lanes);

  /// Makes it the running frame, which the functions below are about.
  void enter(Frame &frame) { running_ = &frame; }
  const Routine &routine() const { return *running_->routine; }
  uint32_t base() const { return running_->stackBase; }
  uint32_t end() const { return running_->stackEnd; }
  /// Makes room at the end for all active lanes, and returns its address.
  uint32_t grow(uint64_t bytes, uint32_t alignment);
  void shrink(uint32_t end);
  /// The block of the kernel itself that has called the running function, or else `current`.
  const BasicBlock *blockInKernel(const BasicBlock *current) const;

  LocalMemory local;

private:
  Frame &push(const Routine &routine, Frame *caller, Mask lanes);
  void copyObjects(std::span<const StackObject> from, uint32_t fromBase, std::span<const StackObject> to,
                   uint32_t toBase, Mask lanes);

  const Warp &warp_;
  Frame *running_ = nullptr;
  Frame kernelFrame_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<Frame *> freeFrames_;
};

} // namespace hone::emulator
