#include "compiler/analysis/variables.h"

#include "compiler/analysis/domain.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_shape.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

#include <cmath>

using namespace llvm;

namespace hone::analysis {
namespace {

using Source = protocol::Place::Source;

/// The largest size along the axis that CUDA and the variant's facts allow.
int64_t largestSize(unsigned axis, const ir::KnownFacts &facts) {
  constexpr uint64_t limits[axisCount] = {1024, 1024, 64, INT32_MAX, 65535, 65535};
  uint64_t size = limits[axis];
  for (const auto &[place, known] : facts) {
    if (place.source == Source::Parameter || axisOf(place) != axis)
      continue;
    if (known.fact.kind == protocol::Fact::Kind::Equals)
      size = std::min(size, known.fact.value);
    else if (known.fact.kind == protocol::Fact::Kind::Below)
      size = std::min(size, known.fact.value - 1);
  }
  return static_cast<int64_t>(size);
}

Interval signedRangeOf(const SCEV &value, ScalarEvolution &evolution) {
  const ConstantRange range = evolution.getSignedRange(&value);
  if (range.isEmptySet())
    return {};
  return {Integer(range.getSignedMin()), Integer(range.getSignedMax())};
}

bool variesInLaunch(const SCEV *part) {
  const auto *leaf = dyn_cast<SCEVUnknown>(part);
  return isa<SCEVAddRecExpr>(part) || (leaf && !isSameForLaunch(leaf->getValue()));
}

} // namespace

Variables::Variables(Function &kernel, ScalarEvolution &evolution) : evolution_(&evolution) {
  // The facts describe the program's launch, which a transform may since have changed. So they count only
  // for a register that the code does not read; folding them has put a range on every read.
  std::optional<Interval> read[2 * axisCount];
  for (Instruction &instruction : instructions(kernel))
    if (const auto shape = ir::shapeReadOf(&instruction)) {
      const unsigned axis = axisOf(shape->place);
      const Interval range = signedRangeOf(*evolution.getUnknown(&instruction), evolution);
      std::optional<Interval> &all = read[shape->isIndex ? axis : axisCount + axis];
      all = all ? Interval{std::min(all->low, range.low), std::max(all->high, range.high)} : range;
      (shape->isIndex ? axesRead_ : sizesRead_).set(axis);
    }

  const ir::KnownFacts facts = ir::attachedFacts(*kernel.getParent());
  constexpr const char *names[] = {"tid.", "ctaid.", "ntid.", "nctaid."};
  for (unsigned number = 0; number < 2 * axisCount; ++number) {
    const unsigned axis = number % axisCount;
    const bool isIndex = number < axisCount, isRead = axesRead_[axis] || read[number];
    const Integer largest(largestSize(axis, isRead ? ir::KnownFacts() : facts));
    Interval range = isIndex ? Interval{Integer(0), largest - 1} : Interval{Integer(1), largest};
    if (read[number])
      range = {std::max(range.low, read[number]->low), std::min(range.high, read[number]->high)};
    add(isIndex ? Variable::Kind::Index : Variable::Kind::Uniform,
        std::string(names[number / 3]) + "xyz"[number % 3], range);
  }
}

Variable &Variables::add(Variable::Kind kind, std::string name, Interval range) {
  return *all_.emplace_back(std::make_unique<Variable>(Variable{.kind = kind,
                                                                .number = static_cast<unsigned>(all_.size()),
                                                                .name = std::move(name),
                                                                .range = std::move(range)}));
}

const Variable &Variables::counter(const Loop &loop) {
  const Variable *&known = counters_[&loop];
  if (!known) {
    // No loop lives to count to 2^63.
    const auto *most = dyn_cast<SCEVConstant>(evolution_->getConstantMaxBackedgeTakenCount(&loop));
    const auto last = static_cast<int64_t>(most ? most->getAPInt().getLimitedValue(INT64_MAX) : INT64_MAX);
    Variable &counter =
        add(Variable::Kind::Counter, "trip" + std::to_string(counters_.size()), {Integer(0), Integer(last)});
    counter.loop = &loop;
    known = &counter;
  }
  return *known;
}

const Variable &Variables::quotient(const Polynomial &dividend, const Integer &divisor) {
  const Variable *&known = quotients_[{dividend, divisor}];
  if (!known) {
    const auto [low, high] = Domain().roughRangeOf(dividend);
    known = &add(Variable::Kind::Irregular, "q" + std::to_string(quotients_.size()),
                 {floorDiv(low, divisor), floorDiv(high, divisor)});
  }
  return *known;
}

const std::pair<Polynomial, Integer> *Variables::divisionOf(const Variable &variable) const {
  const auto found = std::ranges::find(quotients_, &variable, [](const auto &entry) { return entry.second; });
  return found == quotients_.end() ? nullptr : &found->first;
}

const Variable &Variables::opaque(const SCEV &value) {
  if (const auto *leaf = dyn_cast<SCEVUnknown>(&value))
    if (const auto shape = ir::shapeReadOf(leaf->getValue()))
      return shape->isIndex ? index(axisOf(shape->place)) : size(axisOf(shape->place));
  const Variable *&known = opaque_[&value];
  if (!known) {
    Variable &variable =
        add(SCEVExprContains(&value, variesInLaunch) ? Variable::Kind::Irregular : Variable::Kind::Uniform,
            "v" + std::to_string(opaque_.size()), signedRangeOf(value, *evolution_));
    variable.value = &value;
    known = &variable;
  }
  return *known;
}

double Variables::evaluate(const Polynomial &polynomial,
                           function_ref<double(const Variable &)> valueOf) const {
  double sum = 0;
  for (const Term &term : polynomial.terms()) {
    double product = toDouble(term.coefficient);
    for (const Variable *variable : term.monomial) {
      const auto *division = divisionOf(*variable);
      product *= division ? std::floor(evaluate(division->first, valueOf) / toDouble(division->second))
                          : valueOf(*variable);
    }
    sum += product;
  }
  return sum;
}

} // namespace hone::analysis
