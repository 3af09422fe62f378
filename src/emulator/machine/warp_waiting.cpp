// Telling a warp that only waits from one that works.

#include "emulator/machine/source_lines.h"
#include "emulator/machine/thread_block.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

/// A warp yields at one of a few points of its loops, so its states come round within so many.
constexpr size_t rememberedStates = 256;

} // namespace

uint64_t Warp::fingerprint() {
  const auto mix = [](uint64_t &hash, uint64_t value) {
    hash = std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
  };
  uint64_t sum = 0;
  for (const Path &path : paths_) {
    uint64_t hash = 1;
    mix(hash, progress + clockReads_);
    mix(hash, reinterpret_cast<uintptr_t>(path.block));
    mix(hash, path.lanes);
    const auto mixLanes = [&](const Lanes<uint32_t> &words) {
      for (const uint32_t word : words)
        mix(hash, word);
    };
    for (Frame *frame = path.frame; frame; frame = frame->caller) {
      enter({path.block, frame, path.lanes});
      for (const Slot slot : frame->routine->steering)
        mixLanes(lanes<uint32_t>(slot));
    }
    for (uint32_t address = LocalMemory::origin; address < path.frame->stackEnd;
         address += LocalMemory::wordBytes)
      mixLanes(local.wordsAt(address));
    sum += hash;
  }
  return sum;
}

bool Warp::repeatsItself() {
  const uint64_t state = fingerprint();
  if (std::ranges::find(pastStates_, state) != pastStates_.end())
    return true;
  if (pastStates_.size() == rememberedStates)
    pastStates_.clear();
  pastStates_.push_back(state);
  return false;
}

std::string Warp::describeWait() const {
  const auto spinning = std::ranges::find(paths_, Path::State::Spinning, &Path::state);
  const Path &path = spinning != paths_.end() ? *spinning : paths_.front();
  const std::vector<const ptx::Instruction *> &origins = path.block->origins;
  return fmt::format("{} {} at {}", describeThread(firstLane(path.lanes)),
                     spinning != paths_.end() ? "spins" : "waits",
                     describeLine(*path.frame->routine, *origins.back()));
}

} // namespace hone::emulator
