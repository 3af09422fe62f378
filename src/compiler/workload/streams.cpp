#include "compiler/workload/streams.h"

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <cmath>

using namespace llvm;

namespace hone::workload {
namespace {

using analysis::AffineAccess, analysis::Polynomial, analysis::Variable;
using model::lineBytes;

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
           return variable.kind == Variable::Kind::Irregular && variable.value &&
                  SCEVExprContains(variable.value, passes);
         });
}

class StreamFinder {
public:
  StreamFinder(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch,
               const RunsByBlock &runs)
      : affine_(analysis::get<analysis::AffineAccesses>(kernel, analyses)),
        loops_(analyses.getResult<LoopAnalysis>(kernel)), launch_(launch), runs_(runs) {}

  std::vector<Stream> run() const {
    std::vector<Stream> streams = groupAccesses();
    DenseMap<const Value *, double> gathers;
    for (Stream &stream : streams) {
      findStrides(stream);
      gathers[stream.accesses.front().affine->base] += stream.isGather;
    }
    // The copies of a gather are streams of their own, but have one table between them.
    for (Stream &stream : streams)
      stream.sharers = stream.isGather ? gathers[stream.accesses.front().affine->base] : 1;
    return streams;
  }

private:
  Runs runsOf(const AffineAccess &access) const {
    return runs_.lookup(access.access.instruction->getParent());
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

  std::vector<Stream> groupAccesses() const {
    std::vector<Stream> streams;
    std::map<std::tuple<const Value *, const Loop *, Polynomial>, size_t> positions;
    for (const AffineAccess &access : concat<const AffineAccess>(affine_.accesses, affine_.matrices)) {
      // A parameter is an operand.
      if (const auto *parameter = dyn_cast<Argument>(access.base);
          runsOf(access).mean == 0 || (parameter && parameter->hasByValAttr()))
        continue;
      const auto [entry, isNew] =
          positions.try_emplace({access.base, loopOf(access), access.offset.varyingPart()}, streams.size());
      Stream &stream =
          isNew ? streams.emplace_back(Stream{.space = spaceOf(access)}) : streams[entry->second];
      stream.accesses.push_back(
          {&access,
           slopeOf(access.offset) *
               (stream.space == ir::localSpace ? static_cast<double>(launch_.threads()) : 1),
           runsOf(access)});
      stream.width = std::max<double>(stream.width, std::max<uint64_t>(access.access.size, 1));
      if (const auto *call = dyn_cast<CallBase>(access.access.instruction);
          call && !isa<AnyMemIntrinsic>(call))
        shapeMatrix(stream, *call);
    }
    return streams;
  }

  /// Its last argument is the pitch. Every tile is taken to be 16 by 16.
  void shapeMatrix(Stream &stream, const CallBase &call) const {
    constexpr double side = 16;
    const StringRef name = call.getCalledFunction()->getName();
    const double element = name.contains("f16")    ? 2
                           : name.contains("32.p") ? 4
                           : name.contains("f64")  ? 8
                                                   : 1;
    const Value *last = call.getArgOperand(call.arg_size() - 1);
    const ConstantInt *pitch = isa<ConstantInt>(last) ? cast<ConstantInt>(last) : launch_.argumentAt(last);
    stream.rows = side;
    stream.width = side * element;
    stream.pitch = static_cast<double>(pitch ? pitch->getSExtValue() : guessedArgument) * element;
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
      double product = analysis::toDouble(term.coefficient);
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

  /// In the first trips, with 0 for what the indices do not decide.
  double evaluate(const Polynomial &polynomial,
                  const std::array<double, analysis::axisCount> &indices) const {
    return affine_.variables.evaluate(polynomial, [&](const Variable &variable) {
      return variable.kind == Variable::Kind::Index     ? indices[variable.number]
             : variable.kind == Variable::Kind::Uniform ? valueOf(variable)
                                                        : 0;
    });
  }

  /// An index that is taken apart has no one stride. Neighbours mostly have that of its lowest digit, and the
  /// blocks together cover no more than its range.
  void probeStrides(Stream &stream) const {
    const AffineAccess &access = *stream.accesses.front().affine;
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis) {
      std::array<double, 3> steps{};
      for (const auto [sample, step] : enumerate(steps)) {
        std::array<double, analysis::axisCount> indices{};
        indices[axis] = std::min<double>(2 * sample, std::max(sizeOf(axis) - 2, 0.0));
        const double before = evaluate(access.offset, indices);
        ++indices[axis];
        step = std::abs(evaluate(access.offset, indices) - before);
      }
      std::array<double, analysis::axisCount> last{};
      last[axis] = sizeOf(axis) - 1;
      const double mean =
          std::abs(evaluate(access.offset, last) - evaluate(access.offset, {})) / sizeOf(axis);
      sort(steps);
      stream.axes[axis] = steps[1] > 0 ? steps[1] : std::min(mean, axis < 3 ? 1 : mean);
    }
    const analysis::Interval range = access.domain.rangeOf(access.offset);
    stream.reach = analysis::toDouble(range.high - range.low) + stream.width;
  }

  void findStrides(Stream &stream) const {
    const AffineAccess &access = *stream.accesses.front().affine;
    const Polynomial &offset = access.offset;
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis)
      stream.axes[axis] = slopeOf(
          offset, [&](const Variable &variable) { return &variable == &affine_.variables.index(axis); });
    for (const Loop *loop = loopOf(access); loop; loop = loop->getParentLoop())
      stream.loops.push_back(
          {loop, slopeOf(offset, [&](const Variable &variable) { return variable.loop == loop; }),
           tripsOf(*loop)});

    const auto isQuotient = [&](const Variable &variable) { return affine_.variables.divisionOf(variable); };
    if (offset.mentions(isQuotient))
      probeStrides(stream);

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
    stream.isIrregular = followsThread || followsBlock || offset.mentions(isQuotient);
    stream.isGather = isLoaded;
    // A lane's local memory is its own, and interleaved with the others'.
    if (isLocal) {
      stream.axes = {};
      for (Stream::Walk &walk : stream.loops)
        walk.stride *= static_cast<double>(launch_.threads());
    }
    // Where the lanes have no stride of their own, an index from memory scatters them. Any other is mostly a
    // quotient, a remainder or a clamp of a linear one, which keeps neighbours together.
    const bool scatters = isLoaded && followsThread && stream.axes[0] == 0 && !isLocal;
    double stride = scatters          ? lineBytes + stream.width
                    : stream.rows > 0 ? stream.width / schedule::warpSize
                                      : stream.width;
    for (unsigned axis = 0; axis < analysis::axisCount; ++axis)
      if (axis < 3 ? followsThread : followsBlock) {
        stream.axes[axis] = stream.axes[axis] == 0 ? stride : stream.axes[axis];
        stride *= sizeOf(axis);
      }
    if (isLoaded && !stream.loops.empty() && stream.loops.front().stride == 0)
      stream.loops.front().stride = stride;
    if (isLoaded) {
      const analysis::Interval range = access.domain.roughRangeOf(offset);
      const bool isSmall =
          access.hasFixedBase() && range.high - range.low < static_cast<int64_t>(guessedTableBytes);
      stream.reach = isSmall
                         ? static_cast<double>(static_cast<int64_t>(range.high - range.low)) + stream.width
                         : guessedTableBytes;
    }
  }

  const analysis::AffineAccesses &affine_;
  const LoopInfo &loops_;
  const Launch &launch_;
  const RunsByBlock &runs_;
};

} // namespace

std::vector<Stream> findStreams(Function &kernel, FunctionAnalysisManager &analyses, const Launch &launch,
                                const RunsByBlock &runs) {
  return StreamFinder(kernel, analyses, launch, runs).run();
}

} // namespace hone::workload
