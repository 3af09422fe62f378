#include "emulator/machine/call_stack.h"

#include "emulator/machine/fault.h"
#include "emulator/machine/simd.h"
#include "emulator/machine/warp.h"
#include "support/arithmetic.h"

#include <cassert>

namespace hone::emulator {
namespace {

// The GPU's limit is 512 KiB a thread, and no call takes less than 16 bytes of it.
constexpr uint32_t maxStackBytes = 512 * 1024;
constexpr unsigned maxDepth = maxStackBytes / 16;
constexpr uint32_t stackLimit = LocalMemory::origin + maxStackBytes;
constexpr uint32_t frameAlignment = 128;

} // namespace

[[gnu::always_inline]] inline Frame &CallStack::push(const Routine &routine, Frame *caller, Mask lanes) {
  assert(lanes != 0 && routine.isKernel == !caller);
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
  if (warp_.observer) {
    // An observer's ops keep their state in registers, and must not see that of an earlier call.
    std::fill_n(frame->registers.begin(), routine.registerRows, Row{});
    warp_.observer->allocateStack(warp_, base, frame->stackEnd, lanes);
  }
  return *frame;
}

[[gnu::always_inline]] inline void CallStack::copyObjects(std::span<const StackObject> from,
                                                          uint32_t fromBase, std::span<const StackObject> to,
                                                          uint32_t toBase, Mask lanes) {
  for (size_t object = 0; object < std::min(from.size(), to.size()); ++object) {
    const uint32_t target = toBase + to[object].offset, source = fromBase + from[object].offset;
    const uint32_t size = std::min(from[object].size, to[object].size);
    for (uint32_t byte = 0; byte < size; byte += LocalMemory::wordBytes) {
      writeLanes(local.wordsAt(target + byte), local.wordsAt(source + byte), lanes);
      if (warp_.observer)
        warp_.observer->passStackWord(warp_, target + byte, source + byte, lanes);
    }
  }
}

Frame &CallStack::start(const Routine &kernel, Mask lanes) {
  freeFrames_.clear();
  for (const auto &frame : frames_)
    freeFrames_.push_back(frame.get());
  return push(kernel, nullptr, lanes);
}

Frame &CallStack::call(Frame &caller, const BasicBlock &site, const Routine &callee, Mask lanes) {
  assert((lanes & ~caller.lanes) == 0);
  Frame &frame = push(callee, &caller, lanes);
  frame.callSite = &site;
  withBestSimd(
      [&] { copyObjects(site.end.arguments, caller.stackBase, callee.parameters, frame.stackBase, lanes); });
  return frame;
}

void CallStack::returnFrom(Frame &frame, Mask lanes) {
  assert(frame.caller && lanes != 0 && (lanes & ~frame.lanes) == 0);
  withBestSimd([&] {
    copyObjects(frame.routine->results, frame.stackBase, frame.callSite->end.results, frame.caller->stackBase,
                lanes);
  });
  frame.lanes &= ~lanes;
  if (frame.lanes == 0)
    freeFrames_.push_back(&frame);
}

uint32_t CallStack::grow(uint64_t bytes, uint32_t alignment) {
  const uint32_t start = roundUp(running_->stackEnd, alignment);
  if (bytes > maxStackBytes || start + bytes > stackLimit)
    throw Fault(Fault::Kind::StackOverflow, "the stack overflows", firstLane(warp_.active));
  running_->stackEnd = start + bytes;
  local.reserve(running_->stackEnd);
  if (warp_.observer)
    warp_.observer->allocateStack(warp_, start, running_->stackEnd, warp_.active);
  return start;
}

/// The lanes of a frame share its end, so it stays while others may use what lies before it.
void CallStack::shrink(uint32_t end) {
  if (warp_.active == (running_->lanes & warp_.live))
    running_->stackEnd = std::clamp(end, base() + routine().stackBytes, running_->stackEnd);
}

const BasicBlock *CallStack::blockInKernel(const BasicBlock *current) const {
  for (const Frame *frame = running_; frame->caller; frame = frame->caller)
    current = frame->callSite;
  return current;
}

} // namespace hone::emulator
