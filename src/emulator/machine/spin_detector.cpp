#include "emulator/machine/spin_detector.h"

namespace hone::emulator {
namespace {

/// A warp yields at one of a few points of its loops, so its states come round within so many.
constexpr size_t rememberedStates = 256;

} // namespace

void SpinDetector::start() {
  futilePolls_ = iterations_ = 0;
  pastStates_.clear();
}

void SpinDetector::notePoll(uint64_t observation) {
  if (std::ranges::find(recentPolls_, observation) != recentPolls_.end())
    ++futilePolls_;
  else
    recentPolls_[novelPolls_++ % recentPolls_.size()] = observation;
}

uint64_t SpinDetector::fingerprint(const Path &path, LocalMemory &local) const {
  uint64_t hash = 1;
  const auto mix = [&](uint64_t value) { hash = std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29); };
  mix(progress + clockReads_);
  mix(reinterpret_cast<uintptr_t>(path.block));
  mix(path.lanes);
  for (const Frame *frame = path.frame; frame; frame = frame->caller)
    for (const Slot slot : frame->routine->loopControl)
      std::ranges::for_each(slot.lanes<uint32_t>(frame->registerTop), mix);
  for (uint32_t address = LocalMemory::origin; address < path.frame->stackEnd;
       address += LocalMemory::wordBytes)
    std::ranges::for_each(local.wordsAt(address), mix);
  return hash;
}

bool SpinDetector::repeatsItself(std::span<const Path> paths, LocalMemory &local) {
  uint64_t state = 0;
  for (const Path &path : paths)
    state += fingerprint(path, local);
  if (std::ranges::find(pastStates_, state) != pastStates_.end())
    return true;
  if (pastStates_.size() == rememberedStates)
    pastStates_.clear();
  pastStates_.push_back(state);
  return false;
}

} // namespace hone::emulator
