#include "emulator/check/checker.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/simd.h"
#include "emulator/machine/warp.h"
#include "support/arithmetic.h"

namespace hone::emulator {
namespace {

// The GPU's limit is 512 KiB a thread, and no call takes less than 16 bytes of it.
constexpr uint32_t maxStackBytes = 512 * 1024;
constexpr unsigned maxDepth = maxStackBytes / 16;
constexpr uint32_t stackLimit = LocalMemory::origin + maxStackBytes;
constexpr uint32_t frameAlignment = 128;

} // namespace

Warp::Frame *Warp::newFrame(const Routine &routine, Frame *caller, Mask lanes) {
  const unsigned depth = caller ? caller->depth + 1 : 0;
  const uint32_t base = caller ? roundUp(caller->stackEnd, frameAlignment) : LocalMemory::origin;
  if (depth > maxDepth || uint64_t{base} + routine.stackBytes > stackLimit)
    throw Fault(Fault::Kind::StackOverflow, "the stack overflows", firstLane(lanes));
  local.reserve(base + routine.stackBytes);

  Frame *frame = &kernelFrame_;
  if (caller) {
    if (freeFrames_.empty())
      freeFrames_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
    frame = freeFrames_.back();
    freeFrames_.pop_back();
  }
  frame->routine = &routine;
  frame->caller = caller;
  frame->depth = depth;
  frame->stackBase = base;
  frame->stackEnd = base + routine.stackBytes;
  frame->lanes = lanes;
  if (frame->registers.size() < routine.registerRows)
    frame->registers.resize(routine.registerRows);
  frame->registerTop = reinterpret_cast<uintptr_t>(frame->registers.data() + routine.registerRows);
  if (checker) {
    std::fill_n(frame->registers.begin(), routine.registerRows, Row{});
    checker->forgetLocal(*this, base, frame->stackEnd, lanes);
  }
  return frame;
}

uint32_t Warp::growStack(uint64_t bytes, uint32_t alignment) {
  const uint32_t start = roundUp(frame_->stackEnd, alignment);
  if (bytes > maxStackBytes || start + bytes > stackLimit)
    throw Fault(Fault::Kind::StackOverflow, "the stack overflows", firstLane(active));
  frame_->stackEnd = start + bytes;
  local.reserve(frame_->stackEnd);
  if (checker)
    checker->forgetLocal(*this, start, frame_->stackEnd, active);
  return start;
}

/// The lanes of a frame share its end, so it stays while others may use what lies before it.
void Warp::shrinkStack(uint32_t end) {
  if (active == (frame_->lanes & live))
    frame_->stackEnd = std::clamp(end, frame_->stackBase + frame_->routine->stackBytes, frame_->stackEnd);
}

void Warp::copyStackObjects(std::span<const StackObject> from, uint32_t fromBase,
                            std::span<const StackObject> to, uint32_t toBase, Mask lanes) {
  for (size_t object = 0; object < std::min(from.size(), to.size()); ++object)
    for (uint32_t byte = 0; byte < std::min(from[object].size, to[object].size);
         byte += LocalMemory::wordBytes) {
      const uint32_t target = toBase + to[object].offset + byte,
                     source = fromBase + from[object].offset + byte;
      withBestSimd([&] { writeLanes(local.wordsAt(target), local.wordsAt(source), lanes); });
      if (checker)
        checker->copyLocal(*this, target, source, lanes);
    }
}

const BasicBlock *Warp::placeInKernel(const BasicBlock *current) const {
  for (const Frame *frame = frame_; frame->caller; frame = frame->caller)
    current = frame->callSite;
  return current;
}

void Warp::callIndirectly(const Path &path) {
  if (meter)
    meter->countIndirectCall();
  const Lanes<uint64_t> &addresses = lanes<uint64_t>(path.block->end.selector);
  for (Mask remaining = path.lanes; remaining != 0;) {
    const uint64_t address = addresses[firstLane(remaining)];
    const auto callee = launch->kernel.routines.find(address);
    if (callee == launch->kernel.routines.end() || callee->second.function->isKernel)
      throw Fault(Fault::Kind::InvalidCall,
                  fmt::format("a call to {:#x}, which is no function of this module", address),
                  firstLane(remaining));
    const Mask callers = lanesWhere(remaining, [&](unsigned lane) { return addresses[lane] == address; });
    call({path.block, path.frame, callers}, callee->second);
    remaining &= ~callers;
  }
}

void Warp::call(const Path &path, const Routine &callee) {
  Frame *frame = newFrame(callee, path.frame, path.lanes);
  frame->callSite = path.block;
  copyStackObjects(path.block->end.arguments, path.frame->stackBase, callee.parameters, frame->stackBase,
                   path.lanes);
  schedule({callee.blocks.data(), frame, path.lanes});
}

void Warp::returnFrom(const Path &path) {
  Frame &frame = *path.frame;
  copyStackObjects(frame.routine->results, frame.stackBase, frame.callSite->end.results,
                   frame.caller->stackBase, path.lanes);
  schedule({frame.callSite->next(), frame.caller, path.lanes});
  frame.lanes &= ~path.lanes;
  if (frame.lanes == 0)
    freeFrames_.push_back(&frame);
}

} // namespace hone::emulator
