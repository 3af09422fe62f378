#include "emulator/meter/grid_footprint.h"

#include "model/cache_model.h"

#include <cmath>
#include <map>

namespace hone::emulator {

using model::Touch, model::lineBytes, model::linesOfSlice;

void L2Contents::startLaunch(double bytes, double capacity) {
  capacity_ = capacity;
  now_ = end_ + bytes / 2;
  end_ += bytes;
  if (now_ - lastSweep_ < 4 * capacity)
    return;
  lastSweep_ = now_;
  std::erase_if(pages_, [&](const auto &entry) {
    return model::missRatio(now_ - entry.second.lastTouch, capacity) == 1;
  });
}

std::pair<uint16_t, double> L2Contents::touch(uint64_t page, uint16_t lines) {
  Page &known = pages_[page];
  const std::pair before(known.lines, 1 - model::missRatio(now_ - known.lastTouch, capacity_));
  known = {static_cast<uint16_t>(lines | (before.second > 0 ? known.lines : 0)), now_};
  return before;
}

void GridFootprint::add(uint64_t block, const BlockTrace &trace) {
  const auto index = static_cast<uint32_t>(block);
  for (const auto &[number, use] : trace.lines()) {
    if (number & BlockTrace::localLine)
      continue;
    Shard &shard = shards_[number / linesPerPage % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    Line &line = shard.pages[number / linesPerPage][number % linesPerPage];
    line.firstBlock = std::min(line.firstBlock, index);
    line.lastBlock = std::max(line.lastBlock, index);
    ++line.blocks;
    line.sectorsRead += model::countSectors(use.read);
    line.sectorsWritten += model::countSectors(use.written);
    line.waits += use.waits;
    line.waitsForPairs += use.waitsForPairs;
    line.earliest = std::min<uint64_t>(line.earliest, use.firstTouch);
    line.latest = std::max<uint32_t>(line.latest, use.firstTouch);
    line.atomicTurns += use.atomicTurns;
    line.read |= use.read;
    line.written |= use.written;
    line.bytesWritten = std::min<unsigned>(line.bytesWritten + use.bytesWritten, lineBytes);
    line.bypassesL1 |= use.bypassesL1;
  }
}

model::SharedLines GridFootprint::Line::describe() const {
  constexpr uint32_t accessesInStep = 256;
  // A sector that is written in part must be read.
  const unsigned distinctWritten = model::countSectors(written),
                 skipped = model::pairsSkipped(read | written);
  const uint8_t needed = read | (bytesWritten < distinctWritten * model::sectorBytes ? written : 0);
  return {.touches = {{Touch::Lines, blocks},
                      {Touch::SectorsRead, sectorsRead},
                      {Touch::SectorsWritten, sectorsWritten},
                      {Touch::PairsSkipped, blocks * skipped},
                      {Touch::Waits, waits}},
          .distinct = {{Touch::Lines, 1},
                       {Touch::SectorsRead, model::countSectors(model::withPairs(needed))},
                       {Touch::SectorsWritten, distinctWritten},
                       {Touch::PairsSkipped, skipped},
                       {Touch::Waits, waitsForPairs}},
          .span = static_cast<double>(span()),
          .bypassL1 = bypassesL1,
          .inStep = latest - earliest < accessesInStep + latest / 16};
}

void GridFootprint::forEachPage(const auto &visit) const {
  for (const Shard &shard : shards_)
    for (const auto &[number, page] : shard.pages) {
      uint16_t used = 0;
      for (unsigned index = 0; index < linesPerPage; ++index)
        used |= (page[index].blocks > 0) << index;
      visit(number, page, used);
    }
}

uint64_t GridFootprint::mostBlocksAtAtomic() const {
  uint64_t most = 0;
  forEachPage([&](uint64_t, const Page &page, uint16_t) {
    for (const Line &line : page)
      most = std::max<uint64_t>(most, line.atomicTurns > 0 ? line.blocks : 0);
  });
  return most;
}

/// A line that only one run of the sample has touched stands for others like it. One that several have
/// touched is common to the grid, and its blocks stand for more. An allocation has only so many lines,
/// though.
void GridFootprint::summarize(model::Workload &work, const model::Placement &placement, const Sample &sample,
                              const FindBuffer &findBuffer, L2Contents *l2, double l2Bytes) const {
  struct Lines {
    double inAllocation = 0, common = 0, others = 0;
    bool areOnHost = false;

    double groups() const {
      return inAllocation == 0 ? 1 : std::max(others / std::max(inAllocation - common, 1.0), 1.0);
    }
  };
  std::map<const std::byte *, Lines> byAllocation;
  const auto linesAround = [&](uint64_t line) -> Lines & {
    const Buffer buffer = findBuffer(line * lineBytes);
    Lines &lines = byAllocation[buffer.bytes.data()];
    lines.inAllocation =
        sample.factor > 1 ? std::ceil(static_cast<double>(buffer.bytes.size()) / lineBytes) : 0;
    lines.areOnHost = buffer.isOnHost;
    return lines;
  };
  const auto isCommon = [&](const Line &line) { return line.span() > sample.run; };

  forEachPage([&](uint64_t number, const Page &page, uint16_t used) {
    Lines &lines = linesAround(number * linesPerPage + std::countr_zero(used));
    for (const Line &line : page)
      if (line.blocks > 0)
        isCommon(line) ? lines.common += 1 : lines.others += sample.factor;
  });
  double distinct = 0;
  for (const auto &[start, lines] : byAllocation)
    distinct += lines.common + lines.others / lines.groups();
  if (l2)
    l2->startLaunch(distinct * lineBytes, l2Bytes);

  forEachPage([&](uint64_t number, const Page &page, uint16_t used) {
    const Lines &around = linesAround(number * linesPerPage + std::countr_zero(used));
    const double groups = around.groups();
    const auto [left, chance] = l2 ? l2->touch(number, used) : std::pair<uint16_t, double>();
    std::array<double, linesPerPage / linesOfSlice> turnsBySlice{};
    for (unsigned index = 0; index < linesPerPage; ++index) {
      const Line &line = page[index];
      if (line.blocks == 0)
        continue;
      model::SharedLines lines = line.describe();
      lines.touches *= sample.factor;
      const double waits = lines.distinct[Touch::Waits] * sample.factor;
      lines.leftInL2 = left >> index & 1 ? chance : 0;
      if (isCommon(line)) {
        lines.span = std::max(lines.span, lines.touches[Touch::Lines]);
      } else {
        lines.distinct *= sample.factor;
        lines.groups = groups;
      }
      lines.distinct[Touch::Waits] = waits;
      if (around.areOnHost)
        work.events[model::Event::HostSectors] +=
            (lines.distinct[Touch::SectorsRead] + lines.distinct[Touch::SectorsWritten]) / lines.groups;
      work.locality.acrossBlocks.add(lines, placement);
      double &turns = turnsBySlice[index / linesOfSlice];
      turns += line.atomicTurns * (isCommon(line) ? sample.factor : groups);
      work.turnsAtHottestSpot = std::max(work.turnsAtHottestSpot, turns);
    }
  });
}

} // namespace hone::emulator
