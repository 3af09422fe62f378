// Accesses whose addresses differ only by what is the same for the whole launch make a stream, as the points
// of a stencil or the copies in an unrolled loop do. A stream's strides give the lines of one request, of a
// block and of the grid, and their ratios give the reuse.

#include "compiler/workload/memory_estimate.h"

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/analyses.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/workload/lattice.h"
#include "model/access_pattern.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <cmath>
#include <map>
#include <set>

using namespace llvm;

namespace hone::workload {
namespace {

using analysis::AffineAccess, analysis::Polynomial, analysis::Variable;
using model::lineBytes, model::sectorBytes, model::Pipe, model::Touch, model::Touches;

constexpr unsigned warpSize = 32;
/// For a value that is the same for the launch, but is not known. In an address it is mostly a pitch.
constexpr int64_t guessedArgument = 1024;
/// For what an index from memory can reach.
constexpr double guessedTableBytes = 16 << 20;

using Test = function_ref<bool(const Value *)>;

/// Whether `test` holds for the value, or for one of the nearest that it is computed from.
bool comesFrom(const Value *value, Test test) {
  constexpr size_t mostSeen = 64;
  SmallSetVector<const Value *, 16> seen;
  seen.insert(value);
  for (size_t next = 0; next < std::min(seen.size(), mostSeen); ++next)
    if (const auto *instruction = dyn_cast<Instruction>(seen[next]);
        instruction && !ir::placeOf(instruction)) {
      if (test(instruction))
        return true;
      seen.insert_range(instruction->operand_values());
    }
  return false;
}

/// Whether the base or an irregular part of the offset comes from such a value.
bool dependsOn(const AffineAccess &access, Test test) {
  const auto passes = [&](const SCEV *part) {
    return isa<SCEVUnknown>(part) && comesFrom(cast<SCEVUnknown>(part)->getValue(), test);
  };
  return (!access.hasFixedBase() && comesFrom(access.base, test)) ||
         access.offset.mentions([&](const Variable &variable) {
           return variable.kind == Variable::Kind::Irregular && SCEVExprContains(variable.value, passes);
         });
}

/// A footprint has all threads, though only some may make the access.
Touches atMost(Touches footprint, const Touches &all) {
  footprint[Touch::PairsSkipped] *= std::min(all[Touch::Lines] / footprint[Touch::Lines], 1.0);
  for (const Touch touch : {Touch::Lines, Touch::SectorsRead, Touch::SectorsWritten})
    footprint[touch] = std::min(footprint[touch], all[touch]);
  return footprint;
}

struct Stream {
  SmallVector<const AffineAccess *, 1> accesses;
  unsigned space = 0;
  double width = 0;
  /// In bytes: along each axis of the block and the grid, and for the loops around it, the innermost first.
  std::array<double, analysis::axisCount> axes{};
  SmallVector<std::pair<const Loop *, double>, 2> loops;
  /// The most bytes that it can reach.
  double reach = INFINITY;
  /// Of one request.
  double lines = 1, sectors = 1;
};

class MemoryEstimator {
public:
  MemoryEstimator(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch,
                  const RunsByBlock &runs)
      : affine_(analysis::get<analysis::AffineAccesses>(kernel, analyses)),
        loops_(analyses.getResult<LoopAnalysis>(kernel)), launch_(launch), runs_(runs) {}

  MemoryEstimate run() && {
    std::vector<Stream> streams = findStreams();
    DenseMap<const Value *, double> gathers;
    for (Stream &stream : streams) {
      findStrides(stream);
      addRequests(stream);
      gathers[stream.accesses.front()->base] += std::isfinite(stream.reach);
    }
    // The copies of a gather are streams of their own, but have one table between them.
    for (Stream &stream : streams)
      stream.reach /= std::max(gathers[stream.accesses.front()->base], 1.0);
    for (const Stream &stream : streams)
      if (stream.space != ir::sharedSpace && stream.space != ir::constantSpace)
        addTraffic(stream);
    return std::move(estimate_);
  }

private:
  double runsOf(const AffineAccess &access) const {
    return runs_.lookup(access.access.instruction->getParent()).mean;
  }
  const Loop *loopOf(const AffineAccess &access) const {
    return loops_.getLoopFor(access.access.instruction->getParent());
  }
  double tripsOf(const Loop &loop) const {
    double entries = 0;
    for (const BasicBlock *before : predecessors(loop.getHeader()))
      entries += loop.contains(before) ? 0 : runs_.lookup(before).most;
    return std::max(runs_.lookup(loop.getHeader()).most / std::max(entries, 1.0), 1.0);
  }
  double sizeOf(unsigned axis) const {
    return static_cast<double>(axis < 3 ? launch_.block[axis] : launch_.grid[axis - 3]);
  }

  static unsigned spaceOf(const AffineAccess &access) {
    if (isa<AllocaInst>(access.base))
      return ir::localSpace;
    const unsigned space = access.access.pointer->getType()->getPointerAddressSpace();
    return space != ir::genericSpace ? space : access.base->getType()->getPointerAddressSpace();
  }

  std::vector<Stream> findStreams() const {
    std::vector<Stream> streams;
    std::map<std::tuple<const Value *, const Loop *, Polynomial>, size_t> positions;
    for (const AffineAccess &access : affine_.accesses) {
      // A parameter is an operand.
      if (const auto *parameter = dyn_cast<Argument>(access.base);
          runsOf(access) == 0 || (parameter && parameter->hasByValAttr()))
        continue;
      const auto [entry, isNew] =
          positions.try_emplace({access.base, loopOf(access), access.offset.varyingPart()}, streams.size());
      Stream &stream =
          isNew ? streams.emplace_back(Stream{.space = spaceOf(access)}) : streams[entry->second];
      stream.accesses.push_back(&access);
      stream.width = std::max<double>(stream.width, std::max<uint64_t>(access.access.size, 1));
    }
    return streams;
  }

  double valueOf(const Variable &variable) const {
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis)
      if (&variable == &affine_.variables.size(axis))
        return sizeOf(axis);
    const SCEV *value = variable.value;
    while (isa_and_nonnull<SCEVIntegralCastExpr>(value))
      value = cast<SCEVIntegralCastExpr>(value)->getOperand();
    if (const auto *leaf = dyn_cast_or_null<SCEVUnknown>(value))
      if (const ConstantInt *argument = launch_.argumentAt(leaf->getValue()))
        return static_cast<double>(argument->getSExtValue());
    return static_cast<double>(static_cast<int64_t>(
        std::clamp(analysis::Integer(guessedArgument), variable.range.low, variable.range.high)));
  }

  /// The sum of the terms whose varying part is one variable that `isWanted`, without that variable. With
  /// nothing wanted, it is that of the uniform terms.
  double slopeOf(const Polynomial &polynomial, function_ref<bool(const Variable &)> isWanted = {}) const {
    double sum = 0;
    for (const analysis::Term &term : polynomial.terms()) {
      double product = static_cast<double>(static_cast<int64_t>(
          std::clamp(term.coefficient, -analysis::powerOfTwo(40), analysis::powerOfTwo(40))));
      unsigned wanted = 0, others = 0;
      for (const Variable *variable : term.monomial)
        if (variable->kind == Variable::Kind::Uniform)
          product *= valueOf(*variable);
        else
          ++(isWanted && isWanted(*variable) ? wanted : others);
      sum += others == 0 && wanted == (isWanted ? 1 : 0) ? product : 0;
    }
    return sum;
  }

  void findStrides(Stream &stream) const {
    const AffineAccess &access = *stream.accesses.front();
    const Polynomial &offset = access.offset;
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis)
      stream.axes[axis] = slopeOf(
          offset, [&](const Variable &variable) { return &variable == &affine_.variables.index(axis); });
    for (const Loop *loop = loopOf(access); loop; loop = loop->getParentLoop())
      stream.loops.emplace_back(
          loop, slopeOf(offset, [&](const Variable &variable) { return variable.loop == loop; }));

    const auto followsIndexOf = [&](protocol::Place::Source source) {
      return dependsOn(access, [&](const Value *value) {
        const auto read = ir::shapeReadOf(value);
        return read && read->isIndex && read->place.source == source;
      });
    };
    const bool isLocal = stream.space == ir::localSpace;
    const bool followsThread = isLocal || followsIndexOf(protocol::Place::Source::Block);
    const bool followsBlock = followsIndexOf(protocol::Place::Source::Grid);
    const bool isLoaded =
        dependsOn(access, [](const Value *value) { return isa<LoadInst, AtomicRMWInst>(value); });
    // A lane's local memory is its own, and interleaved with the others'.
    if (isLocal) {
      stream.axes = {};
      for (auto &[loop, stride] : stream.loops)
        stride *= static_cast<double>(launch_.threads());
    }
    // Where the lanes have no stride of their own, an index from memory scatters them. Any other is mostly a
    // quotient, a remainder or a clamp of a linear one, which keeps neighbours together.
    const bool scatters = isLoaded && followsThread && stream.axes[0] == 0 && !isLocal;
    double stride = scatters ? lineBytes + stream.width : stream.width;
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis)
      if (axis < 3 ? followsThread : followsBlock) {
        stream.axes[axis] = stream.axes[axis] == 0 ? stride : stream.axes[axis];
        stride *= sizeOf(axis);
      }
    if (isLoaded && !stream.loops.empty() && stream.loops.front().second == 0)
      stream.loops.front().second = stride;
    if (isLoaded) {
      const analysis::Interval range = access.domain.roughRangeOf(offset);
      const bool isSmall =
          access.hasFixedBase() && range.high - range.low < static_cast<int64_t>(guessedTableBytes);
      stream.reach = isSmall
                         ? static_cast<double>(static_cast<int64_t>(range.high - range.low)) + stream.width
                         : guessedTableBytes;
    }
  }

  void addRequests(Stream &stream) {
    SmallVector<uint64_t, warpSize> starts;
    for (uint64_t lane = 0; lane < std::min<uint64_t>(launch_.threads(), warpSize); ++lane) {
      const Coordinates coordinates = coordinatesOf(lane, launch_.block);
      double start = 0;
      for (unsigned axis = 0; axis < coordinates.size(); ++axis)
        start += static_cast<double>(coordinates[axis]) * std::abs(stream.axes[axis]);
      starts.push_back(static_cast<uint64_t>(std::fmod(start, std::min(stream.reach, 0x1p60))));
    }
    const auto width = static_cast<unsigned>(std::min<double>(stream.width, lineBytes));
    const model::Ranges ranges{starts, width};
    const unsigned lines = model::countUnits<lineBytes>(ranges);
    stream.lines = lines;
    stream.sectors = model::countUnits<sectorBytes>(ranges);
    const bool isConstant = stream.space == ir::constantSpace;
    const double passes = isConstant                        ? model::constantPasses(ranges, width)
                          : stream.space == ir::sharedSpace ? model::sharedPasses(bankRounds(ranges), width)
                                                            : l1Passes(ranges, lines, width);
    for (const AffineAccess *access : stream.accesses) {
      const double requests = runsOf(*access) * launch_.warps();
      estimate_.load += {{Pipe::LoadStore, isConstant ? 0 : requests}, {Pipe::L1, requests * passes}};
      if (isConstant || stream.space == ir::sharedSpace)
        continue;
      linesAccessed_[nullptr] += requests * lines;
      for (const auto &[loop, stride] : stream.loops)
        linesAccessed_[loop] += requests * lines;
    }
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
    for (unsigned axis = 0; axis < 3; ++axis)
      lattice.repeat(stream.axes[axis], sizeOf(axis));
    for (const auto &[loop, stride] : stream.loops)
      lattice.repeat(stride, tripsOf(*loop));
    return lattice;
  }

  /// Of what is distinct in so many of the grid's axes.
  Touches footprintOf(const Stream &stream, unsigned gridAxes) const {
    const auto unitsOf = [&](double bytes, function_ref<bool(const analysis::MemoryAccess &)> counts) {
      std::set<double> offsets;
      for (const AffineAccess *access : stream.accesses)
        if (counts(access->access))
          offsets.insert(slopeOf(access->offset) * (stream.space == ir::localSpace ? launch_.threads() : 1));
      if (offsets.empty())
        return 0.0;
      Lattice lattice = latticeOfBlock(stream, offsets);
      for (unsigned axis = 3; axis < 3 + gridAxes; ++axis)
        lattice.repeat(stream.axes[axis], sizeOf(axis));
      return std::min(lattice.units(bytes), std::ceil(stream.reach / bytes));
    };
    const auto any = [](const analysis::MemoryAccess &) { return true; };
    const double lines = unitsOf(lineBytes, any);
    return {{Touch::Lines, lines},
            {Touch::SectorsRead,
             unitsOf(sectorBytes, [](const auto &access) { return !isa<StoreInst>(access.instruction); })},
            {Touch::SectorsWritten, unitsOf(sectorBytes, [](const auto &access) { return access.writes; })},
            {Touch::PairsSkipped, std::max(2 * lines - unitsOf(2 * sectorBytes, any), 0.0)}};
  }

  void addTraffic(const Stream &stream) {
    const double blocks = launch_.blocks();
    model::BlockLocality &within = estimate_.locality.withinBlocks;
    Touches all, first = footprintOf(stream, 0);
    double loads = 0;
    for (const AffineAccess *access : stream.accesses) {
      const double requests = runsOf(*access) * launch_.warps(), sectors = requests * stream.sectors;
      const bool reads = !isa<StoreInst>(access->access.instruction), writes = access->access.writes;
      all += {{Touch::Lines, requests * stream.lines},
              {Touch::SectorsRead, reads * sectors},
              {Touch::SectorsWritten, writes * sectors}};
      loads += reads && !writes ? runsOf(*access) : 0;
      within.pastL1[Touch::SectorsWritten] += writes * sectors * blocks;
      if (reads && writes)
        addAtomic(stream, *access->access.instruction, sectors * blocks);
      else if (writes)
        estimate_.events += {{model::Event::StoredLines, requests * stream.lines * blocks},
                             {model::Event::StoredBytes,
                              std::min(requests * warpSize * stream.width, sectors * sectorBytes) * blocks}};
    }
    first = atMost(first, all);

    // Where warps share data, the one in front waits for all of it.
    const double novelty = std::min(first[Touch::SectorsRead] / std::max(loads * stream.sectors, 1.0), 1.0);
    for (const AffineAccess *access : stream.accesses)
      if (isa<StoreInst>(access->access.instruction))
        estimate_.stores.insert(access->access.instruction);
      else
        estimate_.novelty[access->access.instruction] = novelty;
    first[Touch::Waits] = loads * novelty;
    all[Touch::Waits] = loads;

    // A loop that does not move the stream repeats all that lies within it.
    Touches again = all - first;
    again[Touch::PairsSkipped] = 0;
    for (const auto &[loop, stride] : reverse(stream.loops))
      if (stride == 0) {
        const double part =
            std::min(first[Touch::Lines] * (tripsOf(*loop) - 1) / std::max(again[Touch::Lines], 1.0), 1.0);
        within.reuses.at(linesInTrip(loop)) += again * (part * blocks);
        again *= 1 - part;
      }
    within.reuses.at(linesInTrip(loopOf(*stream.accesses.front()))) += again * blocks;
    if (stream.space == ir::localSpace)
      return;
    within.firsts += first * blocks;
    addSharing(stream, first);
  }

  void addSharing(const Stream &stream, const Touches &ofBlock) {
    const double blocks = launch_.blocks();
    model::SharedLines lines{.touches = ofBlock * blocks, .distinct = footprintOf(stream, 3)};
    lines.distinct = atMost(lines.distinct, lines.touches);
    lines.distinct[Touch::Waits] = lines.touches[Touch::Waits];
    // The blocks that share a line are neighbours along x if a row of them shares any, and else a row apart.
    const bool sharesAlongX = footprintOf(stream, 1)[Touch::Lines] < ofBlock[Touch::Lines] * sizeOf(3) * 0.9;
    lines.span =
        1 + (lines.touches[Touch::Lines] / lines.distinct[Touch::Lines] - 1) * (sharesAlongX ? 1 : sizeOf(3));
    const double wave = launch_.multiprocessors * std::min(64 / launch_.warps(), 32.0);
    estimate_.locality.acrossBlocks.add(lines, {1.0 * launch_.multiprocessors, wave, blocks});
  }

  void addAtomic(const Stream &stream, const Instruction &atomic, double sectors) {
    const bool isFloat = atomic.getType()->isFPOrFPVectorTy();
    // ptxas combines the lanes that update one integer.
    const double lanes =
        runs_.lookup(atomic.getParent()).byOneLane ? 1 : std::min<double>(launch_.threads(), warpSize);
    const double atOneAddress = stream.axes[0] == 0 && isFloat ? std::max(lanes / stream.sectors, 1.0) : 1;
    estimate_.events[model::Event::AtomicSectors] += sectors * atOneAddress;
    const double turns = model::atomicTurns(atOneAddress, stream.sectors / stream.lines, isFloat,
                                            static_cast<unsigned>(stream.width));
    const double spots = std::max(footprintOf(stream, 3)[Touch::Lines] / model::linesOfSlice, 1.0);
    estimate_.turnsAtHottestSpot =
        std::max(estimate_.turnsAtHottestSpot, sectors / stream.sectors * stream.lines * turns / spots);
  }

  const analysis::AffineAccesses &affine_;
  const LoopInfo &loops_;
  const Launch &launch_;
  const RunsByBlock &runs_;
  /// By one block in each loop, and under null in all.
  DenseMap<const Loop *, double> linesAccessed_;
  MemoryEstimate estimate_;
};

} // namespace

MemoryEstimate estimateMemory(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch,
                              const RunsByBlock &runs) {
  return MemoryEstimator(kernel, analyses, launch, runs).run();
}

} // namespace hone::workload
