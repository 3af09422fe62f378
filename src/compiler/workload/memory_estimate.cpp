// A stream's strides give the lines of one request, of a block and of the grid, and their ratios give the
// reuse.

#include "compiler/workload/memory_estimate.h"

#include "compiler/ir/address_spaces.h"
#include "compiler/workload/lattice.h"
#include "model/access_pattern.h"
#include "model/cache_model.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace hone::workload {
namespace {

using model::lineBytes, model::sectorBytes, model::Pipe, model::Touch, model::Touches;
using schedule::axisCount, schedule::warpSize;

constexpr uint64_t widestAccess = 16;

/// A footprint has all threads, though only some may make the access.
Touches atMost(Touches footprint, const Touches &all) {
  footprint[Touch::PairsSkipped] *= std::min(all[Touch::Lines] / footprint[Touch::Lines], 1.0);
  for (const Touch touch : {Touch::Lines, Touch::SectorsRead, Touch::SectorsWritten})
    footprint[touch] = std::min(footprint[touch], all[touch]);
  return footprint;
}

/// What one of a stream's requests asks for.
struct Request {
  double width, lines = 1, sectors = 1;
  /// The most lanes that have one address.
  double sharers = 1;
};

/// One digit of a block's number, in the order in which blocks start.
struct GridDigit {
  unsigned axis;
  /// In the axis's indices.
  double step;
  double count;
};

class MemoryEstimator {
public:
  MemoryEstimator(const RunsByBlock &runs, const schedule::Schedule &schedule, const MergedCode &code,
                  const Launch &launch)
      : runs_(runs), schedule_(schedule), code_(code), multiprocessors_(launch.multiprocessors),
        l2Bytes_(launch.l2Bytes), blocks_(static_cast<double>(schedule.blocks())),
        warps_(static_cast<double>(divideCeil(schedule.threads(), warpSize))) {
    for (uint64_t lane = 0; lane < std::min<uint64_t>(schedule.threads(), warpSize); ++lane)
      lanes_.push_back(schedule.firstOf(lane));
    for (const bool isNear : {true, false})
      for (const auto [axis, map] : enumerate(schedule.axes))
        if (const uint64_t count = isNear ? map.near : map.rest(); count > 1)
          grid_.push_back({static_cast<unsigned>(axis),
                           static_cast<double>(isNear ? map.stride() / map.near : map.tile() * map.near),
                           static_cast<double>(count)});
  }

  MemoryEstimate run(ArrayRef<Stream> streams) && {
    SmallVector<Request> requests;
    for (const Stream &stream : streams)
      requests.push_back(addRequests(stream));
    for (const auto [stream, request] : zip_equal(streams, requests))
      if (stream.space != ir::sharedSpace && stream.space != ir::constantSpace)
        addTraffic(stream, request);
    placeLines();
    return std::move(estimate_);
  }

private:
  /// For each warp.
  double runsOf(const Stream::Access &access) const {
    return access.runs.mean * estimate_.copies.lookup(&access.instruction());
  }

  /// The bytes that merged neighbours can take with one access.
  double widthOf(const Stream &stream) const {
    double width = stream.width;
    for (const Stream::Access &access : stream.accesses)
      for (size_t factor = 0; factor < code_.members().factors().size(); ++factor)
        if (const schedule::Shape shape = code_.members().shapes(factor).of(access.affine->access.pointer);
            shape.isStrided() && shape.slack == 0 && shape.stride < widestAccess &&
            code_.canShare(access.instruction()))
          width = std::max(width, static_cast<double>(std::min(shape.alignment, widestAccess)));
    return width;
  }

  /// Members may load what others do, as in a stencil, and neighbours join their accesses.
  void countCopies(const Stream &stream, double width) {
    const schedule::Members &members = code_.members();
    struct Group {
      SmallVector<double, 16> pieces;
      SmallVector<const Instruction *, 2> accesses;
    };
    SmallDenseMap<std::pair<const BasicBlock *, unsigned>, Group> groups;
    for (const Stream::Access &access : stream.accesses) {
      const Instruction &instruction = access.instruction();
      estimate_.copies[&instruction] = code_.copiesOf(instruction);
      if (members.factors().empty() || !code_.canShare(instruction))
        continue;
      Group &group = groups[{instruction.getParent(), access.writes()}];
      group.accesses.push_back(&instruction);
      SmallVector<double, 16> offsets = {access.offset};
      for (const auto [position, factor] : enumerate(members.factors())) {
        const schedule::Shape shape = members.shapes(position).of(access.affine->access.pointer);
        const double far = std::ldexp(1, 28 + 5 * static_cast<int>(position));
        const double stride = shape.isStrided()    ? static_cast<double>(shape.stride)
                              : stream.isIrregular ? far
                                                   : stream.axes[factor.axis] * factor.step;
        for (size_t next = 0, end = offsets.size() * (factor.count - 1); !shape.isSame() && next < end;
             ++next)
          offsets.push_back(offsets[next] + stride);
      }
      for (const double offset : offsets)
        group.pieces.push_back(width > stream.width ? std::floor(offset / width) : offset);
    }
    for (auto &[key, group] : groups) {
      sort(group.pieces);
      const auto distinct = static_cast<double>(unique(group.pieces) - group.pieces.begin());
      for (const Instruction *access : group.accesses)
        estimate_.copies[access] = distinct / static_cast<double>(group.accesses.size());
    }
  }

  Request addRequests(const Stream &stream) {
    Request request{widthOf(stream)};
    countCopies(stream, request.width);
    SmallVector<uint64_t, warpSize> starts;
    for (unsigned row = 0; row < stream.rows; ++row)
      starts.push_back(static_cast<uint64_t>(row * std::abs(stream.pitch)));
    for (const schedule::Indices &lane : ArrayRef(lanes_).take_front(stream.rows > 0 ? 0 : warpSize)) {
      double start = 0;
      for (unsigned axis = 0; axis < axisCount; ++axis)
        start += static_cast<double>(lane[axis]) * std::abs(stream.axes[axis]);
      starts.push_back(static_cast<uint64_t>(std::fmod(start, std::min(stream.reach, 0x1p60))));
    }
    const auto width = static_cast<unsigned>(std::min<double>(request.width, lineBytes));
    const model::Ranges ranges{starts, width};
    const unsigned lines = model::countUnits<lineBytes>(ranges);
    request.lines = lines;
    request.sharers = model::mostAtOneAddress(starts);
    request.sectors = model::countUnits<sectorBytes>(ranges);
    const bool isConstant = stream.space == ir::constantSpace;
    const double passes = isConstant                        ? model::constantPasses(ranges, width)
                          : stream.space == ir::sharedSpace ? model::sharedPasses(bankRounds(ranges), width)
                                                            : l1Passes(ranges, lines, width);
    for (const Stream::Access &access : stream.accesses) {
      const double requests = runsOf(access) * warps_;
      estimate_.load += {{Pipe::LoadStore, isConstant ? 0 : requests}, {Pipe::L1, requests * passes}};
      if (isConstant || stream.space == ir::sharedSpace)
        continue;
      linesAccessed_[nullptr] += requests * lines;
      for (const Stream::Walk &walk : stream.loops)
        linesAccessed_[walk.loop] += requests * lines;
    }
    return request;
  }

  /// The lines that a block accesses in one trip of the loop, or in all if that is null.
  double linesInTrip(const Loop *loop) const {
    return linesAccessed_.lookup(loop) / (loop ? std::max(runs_.lookup(loop->getHeader()).mean, 1.0) : 1);
  }

  /// What one block reaches with some of the stream's accesses.
  Lattice latticeOfBlock(const Stream &stream, const std::set<double> &offsets) const {
    // Offsets that are close make a wider access, and the others copies of it.
    double width = stream.width, copies = 1, start = *offsets.begin();
    for (double last = start; const double offset : offsets) {
      if (offset - std::exchange(last, offset) > sectorBytes) {
        start = offset;
        ++copies;
      }
      width = std::max(width, offset - start + stream.width);
    }
    Lattice lattice(width);
    lattice.repeat((start - *offsets.begin()) / std::max(copies - 1, 1.0), copies);
    lattice.repeat(stream.pitch, stream.rows);
    for (const auto [stride, map] : zip_equal(stream.axes, schedule_.axes)) {
      lattice.repeat(stride, map.neighbours * map.threads);
      lattice.repeat(stride * map.stride(), map.strided);
    }
    for (const Stream::Walk &walk : stream.loops)
      lattice.repeat(walk.stride, walk.trips);
    return lattice;
  }

  /// Of what is distinct in one block, and then in those of each further digit of the grid.
  SmallVector<Touches> footprintsOf(const Stream &stream) const {
    using Counts = function_ref<bool(const Stream::Access &)>;
    const auto latticeOf = [&](Counts counts) {
      std::set<double> offsets;
      for (const Stream::Access &access : stream.accesses)
        if (counts(access))
          offsets.insert(access.offset);
      return offsets.empty() ? std::nullopt : std::optional(latticeOfBlock(stream, offsets));
    };
    std::array lattices = {latticeOf([](const auto &) { return true; }),
                           latticeOf(std::mem_fn(&Stream::Access::reads)),
                           latticeOf(std::mem_fn(&Stream::Access::writes))};
    const auto footprint = [&] {
      const auto unitsOf = [&](const std::optional<Lattice> &lattice, double bytes) {
        return lattice ? std::min(lattice->units(bytes), std::ceil(stream.reach / stream.sharers / bytes))
                       : 0;
      };
      const auto &[any, read, written] = lattices;
      const double lines = unitsOf(any, lineBytes);
      return Touches{{Touch::Lines, lines},
                     {Touch::SectorsRead, unitsOf(read, sectorBytes)},
                     {Touch::SectorsWritten, unitsOf(written, sectorBytes)},
                     {Touch::PairsSkipped, std::max(2 * lines - unitsOf(any, 2 * sectorBytes), 0.0)}};
    };
    SmallVector<Touches> footprints = {footprint()};
    for (const GridDigit &digit : grid_) {
      for (std::optional<Lattice> &lattice : lattices)
        if (lattice)
          lattice->repeat(stream.axes[digit.axis] * digit.step, digit.count);
      footprints.push_back(footprint());
    }
    return footprints;
  }

  void addTraffic(const Stream &stream, const Request &request) {
    model::BlockLocality &within = estimate_.locality.withinBlocks;
    const SmallVector<Touches> footprints = footprintsOf(stream);
    Touches all, first = footprints.front();
    double loads = 0;
    for (const Stream::Access &access : stream.accesses) {
      const double requests = runsOf(access) * warps_, sectors = requests * request.sectors;
      const bool reads = access.reads(), writes = access.writes();
      all += {{Touch::Lines, requests * request.lines},
              {Touch::SectorsRead, reads * sectors},
              {Touch::SectorsWritten, writes * sectors}};
      loads += reads && !writes ? runsOf(access) : 0;
      within.pastL1[Touch::SectorsWritten] += writes * sectors * blocks_;
      if (reads && writes)
        addAtomic(stream, request, access, sectors * blocks_, footprints.back()[Touch::Lines]);
      else if (writes)
        estimate_.events +=
            {{model::Event::StoredLines, requests * request.lines * blocks_},
             {model::Event::StoredBytes,
              std::min(requests * static_cast<double>(lanes_.size()) * request.width, sectors * sectorBytes) *
                  blocks_}};
    }
    first = atMost(first, all);

    // Where warps share data, the one in front waits for all of it.
    const double novelty = std::min(first[Touch::SectorsRead] / std::max(loads * request.sectors, 1.0), 1.0);
    for (const Stream::Access &access : stream.accesses)
      if (!access.reads())
        estimate_.stores.insert(&access.instruction());
      else
        estimate_.novelty[&access.instruction()] = novelty;
    first[Touch::Waits] = loads * novelty;
    all[Touch::Waits] = loads;

    // A loop that does not move the stream repeats all that lies within it.
    Touches again = all - first;
    again[Touch::PairsSkipped] = 0;
    for (const auto &[loop, stride, trips] : reverse(stream.loops))
      if (stride == 0) {
        const double part =
            std::min(first[Touch::Lines] * (trips - 1) / std::max(again[Touch::Lines], 1.0), 1.0);
        within.reuses.at(linesInTrip(loop)) += again * (part * blocks_);
        again *= 1 - part;
      }
    within.reuses.at(linesInTrip(stream.loops.empty() ? nullptr : stream.loops.front().loop)) +=
        again * blocks_;
    if (stream.space == ir::localSpace)
      return;
    within.firsts += first * blocks_;
    addSharing(footprints, first);
  }

  void addSharing(ArrayRef<Touches> footprints, const Touches &ofBlock) {
    model::SharedLines lines{.touches = ofBlock * blocks_};
    lines.distinct = atMost(footprints.back(), lines.touches);
    lines.distinct[Touch::Waits] = lines.touches[Touch::Waits];
    // The blocks that share a line are neighbours along each digit that brings fewer lines than blocks.
    double apart = 1;
    for (const auto [digit, before, after] : zip(grid_, footprints, footprints.drop_front())) {
      lines.span += std::max(before[Touch::Lines] * digit.count / after[Touch::Lines] - 1, 0.0) * apart;
      apart *= digit.count;
    }
    shared_.push_back(lines);
  }

  void placeLines() {
    const double wave = multiprocessors_ * std::min(64 / warps_, 32.0);
    double bytes = 0;
    for (const model::SharedLines &lines : shared_)
      bytes += lines.distinct[Touch::Lines] * lineBytes;
    for (model::SharedLines &lines : shared_) {
      lines.leftInL2 = l2Bytes_ > 0 ? 1 - model::missRatio(bytes, l2Bytes_) : 0;
      estimate_.locality.acrossBlocks.add(lines, {multiprocessors_, wave, blocks_});
    }
  }

  void addAtomic(const Stream &stream, const Request &request, const Stream::Access &atomic, double sectors,
                 double lines) {
    const bool isFloat = atomic.instruction().getType()->isFPOrFPVectorTy();
    // ptxas combines the lanes that update one integer, if it sees that they do.
    const bool isCombined =
        !isFloat && none_of(schedule_.threadOrder, [&](unsigned axis) { return stream.axes[axis] != 0; });
    const double atOneAddress = isCombined || atomic.runs.byOneLane ? 1 : request.sharers;
    estimate_.events[model::Event::AtomicSectors] += sectors * atOneAddress;
    const double turns = model::atomicTurns(atOneAddress, request.sectors / request.lines, isFloat,
                                            static_cast<unsigned>(stream.width));
    const double spots = std::max(lines / model::linesOfSlice, 1.0);
    estimate_.turnsAtHottestSpot =
        std::max(estimate_.turnsAtHottestSpot, sectors / request.sectors * request.lines * turns / spots);
  }

  const RunsByBlock &runs_;
  const schedule::Schedule &schedule_;
  const MergedCode &code_;
  const double multiprocessors_, l2Bytes_, blocks_, warps_;
  /// The indices of the first warp's threads.
  SmallVector<schedule::Indices, warpSize> lanes_;
  SmallVector<GridDigit> grid_;
  std::vector<model::SharedLines> shared_;
  /// By one block in each loop, and under null in all.
  DenseMap<const Loop *, double> linesAccessed_;
  MemoryEstimate estimate_;
};

} // namespace

MemoryEstimate estimateMemory(ArrayRef<Stream> streams, const RunsByBlock &runs,
                              const schedule::Schedule &schedule, const MergedCode &code,
                              const Launch &launch) {
  return MemoryEstimator(runs, schedule, code, launch).run(streams);
}

} // namespace hone::workload
