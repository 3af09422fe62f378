#include "emulator/machine/meter.h"

#include "emulator/machine/lanes.h"

#include <atomic>
#include <bit>
#include <numeric>

namespace hone::emulator {
namespace {

constexpr unsigned sectorBytes = 32, sectorsPerLine = 4, bankBytes = 4;
constexpr double barrierCycles = 20;

std::atomic<bool> wantsCounts = true;

/// Calls `visit(first, count)` for the units of `UnitBytes` that the ranges touch, in order and each once.
template <unsigned UnitBytes> void forEachRun(Meter::Ranges ranges, const auto &visit) {
  if (!std::ranges::is_sorted(ranges.starts))
    std::ranges::sort(ranges.starts);
  uint64_t seen = 0;
  for (const uint64_t start : ranges.starts) {
    const uint64_t first = std::max(start / UnitBytes, seen);
    seen = (start + ranges.bytes - 1) / UnitBytes + 1;
    if (seen > first)
      visit(first, static_cast<unsigned>(seen - first));
  }
}

template <unsigned UnitBytes> unsigned countUnits(Meter::Ranges ranges) {
  unsigned units = 0;
  forEachRun<UnitBytes>(ranges, [&](uint64_t, unsigned count) { units += count; });
  return units;
}

/// Each of the 32 banks serves one word in a round.
class BankRounds {
public:
  /// Fewer than 32 consecutive words.
  void add(uint64_t firstWord, unsigned count) {
    uint32_t banks = std::rotl((uint32_t{1} << count) - 1, static_cast<int>(firstWord % 32));
    for (unsigned round = 0; banks != 0; ++round) {
      if (round == count_)
        busy_[count_++] = 0;
      banks &= std::exchange(busy_[round], busy_[round] | banks);
    }
  }
  unsigned count() const { return count_; }

private:
  std::array<uint32_t, warpSize> busy_;
  unsigned count_ = 0;
};

} // namespace

bool countsAreWanted() { return wantsCounts; }

void forgoCounts() { wantsCounts = false; }

bool SectorSet::insert(uint64_t sector) {
  uint64_t &word = words_[sector / 64];
  return std::exchange(word, word | uint64_t{1} << sector % 64) != word;
}

void SectorSet::merge(const SectorSet &other) {
  for (const auto &[key, word] : other.words_)
    words_[key] |= word;
}

uint64_t SectorSet::size() const {
  return std::accumulate(words_.begin(), words_.end(), uint64_t{0},
                         [](uint64_t sum, const auto &entry) { return sum + std::popcount(entry.second); });
}

uint64_t SectorSet::countIn(std::span<const std::byte> buffer) const {
  const auto start = reinterpret_cast<uint64_t>(buffer.data());
  uint64_t count = 0;
  for (const auto &[key, word] : words_)
    count += key * 64 * sectorBytes - start < buffer.size() ? std::popcount(word) : 0;
  return count;
}

void Measurements::merge(const Measurements &other) {
  counters += other.counters;
  work += other.work;
  read.merge(other.read);
  written.merge(other.written);
}

model::Workload Measurements::totalWork() const {
  model::Workload total = work;
  total.dramSectorsRead = read.size();
  total.dramSectorsWritten = written.size();
  return total;
}

report::Counters Measurements::totalCounters() const {
  report::Counters total = counters;
  total.l2SectorsRead = work.l2SectorsRead;
  total.l2SectorsWritten = work.l2SectorsWritten;
  return total;
}

void Meter::start(Measurements &totals) {
  totals_ = &totals;
  cached_.clear();
  clocks_.fill({});
  missingLoads_.fill(0);
}

void Meter::finish() {
  model::Delay longest;
  for (const model::Delay &clock : clocks_)
    longest = longerOf(longest, clock);
  totals_->work += {.allBlocks = longest, .longestBlock = longest};
  totals_->read.merge(cached_);
}

void Meter::countBarrier(uint32_t warps) {
  model::Delay last;
  forEachLane(warps, [&](unsigned warp) { last = longerOf(last, clocks_[warp]); });
  last.cycles += barrierCycles;
  totals_->work.waits += std::popcount(warps);
  forEachLane(warps, [&](unsigned warp) { clocks_[warp] = last; });
}

void Meter::countGlobal(unsigned warp, Access access, Ranges ranges) {
  model::Workload &work = totals_->work;
  const uint64_t readBefore = work.l2SectorsRead;
  ++work.accesses;
  totals_->counters.globalLoads += access == Access::Load;
  totals_->counters.globalStores += access == Access::Store;
  uint64_t lastLine = UINT64_MAX;
  forEachRun<sectorBytes>(ranges, [&](uint64_t first, unsigned count) {
    totals_->counters.globalSectors += count;
    for (uint64_t sector = first; sector < first + count; ++sector) {
      work.wavefronts += std::exchange(lastLine, sector / sectorsPerLine) != lastLine;
      // Atomics are done in the L2, and stores are written through to it.
      if (access != Access::Store)
        work.l2SectorsRead += cached_.insert(sector) || access == Access::Atomic;
      if (access != Access::Load) {
        ++work.l2SectorsWritten;
        totals_->written.insert(sector);
      }
    }
  });
  missingLoads_[warp] += work.l2SectorsRead != readBefore;
}

void Meter::countShared(Access access, Ranges ranges) {
  BankRounds rounds;
  if (access == Access::Atomic) // Lanes take turns even at one address.
    for (const uint64_t start : ranges.starts)
      rounds.add(start / bankBytes, 1);
  else
    forEachRun<bankBytes>(ranges, [&](uint64_t first, unsigned count) { rounds.add(first, count); });
  totals_->counters.sharedWavefronts += rounds.count();
  totals_->work.wavefronts += rounds.count();
  ++totals_->work.accesses;
}

void Meter::countLocal(Access access, Ranges ranges, unsigned wordsPerLane) {
  const uint64_t sectors = uint64_t{countUnits<sectorBytes>(ranges)} * wordsPerLane;
  totals_->counters.localSectors += sectors;
  ++totals_->work.accesses;
  totals_->work.l2SectorsWritten += access == Access::Store ? sectors : 0;
  totals_->work.wavefronts += uint64_t{countUnits<sectorBytes * sectorsPerLine>(ranges)} * wordsPerLane;
}

void Meter::countConstant(Ranges ranges, unsigned width) {
  // The first address is in the instruction's weight; each further one is a pass of its own.
  totals_->work.wavefronts += countUnits<1>(ranges) / width - 1;
}

} // namespace hone::emulator
