// What becomes of loops and branches. It does not depend on the order in which a compiler wrote the blocks.

#include "model/estimate.h"

#include <set>
#include <span>
#include <utility>

namespace hone::model {
namespace {

using Block = ptx::ControlFlow::Block;
constexpr unsigned none = ptx::ControlFlow::none;

/// In machine instructions.
constexpr float longestUnrolled = 42, longestPredicated = 12;
constexpr uint8_t unrollFactor = 4;
/// The tests that choose among an unrolled loop and its remainders.
constexpr float remainderTests = 12;

std::span<IssueCost> costsOf(Estimate &estimate, const Block &block) {
  return std::span(estimate.costs).subspan(block.first, block.last + 1 - block.first);
}

std::span<const ptx::Instruction> codeOf(const Estimate &estimate, const Block &block) {
  return std::span(estimate.body.instructions).subspan(block.first, block.last + 1 - block.first);
}

float sizeOf(Estimate &estimate, const Block &block) {
  float size = 0;
  for (const IssueCost &cost : costsOf(estimate, block))
    size += cost.issued;
  return size;
}

/// Whether the loop, which is one block, changes the register only by adding a constant.
bool isCounter(const Estimate &estimate, const ptx::Operand &operand, unsigned loop) {
  return estimate.values.isWrittenInLoop(operand, loop) &&
         std::ranges::all_of(estimate.values.writers(operand), [&](size_t writer) {
           const ptx::Instruction &step = estimate[writer];
           return estimate.flow.loopOf(writer) != loop ||
                  (step.opcode == Opcode::Add && step.operands[1].index == operand.index &&
                   step.operands.back().kind == ptx::Operand::Kind::Integer);
         });
}

/// Whether it combines counters with values from before the loop, which the copies of a body can share.
bool followsCounter(const Estimate &estimate, const ptx::Instruction &instruction, unsigned loop) {
  bool counts = false, changesOtherwise = false;
  forEachSource(instruction, [&](const ptx::Operand &source) {
    if (estimate.values.isWrittenInLoop(source, loop))
      (isCounter(estimate, source, loop) ? counts : changesOtherwise) = true;
  });
  return counts && !changesOtherwise;
}

/// The comparison that ends the loop, if ptxas unrolls it.
const ptx::Instruction *testIfUnrolled(Estimate &estimate, unsigned loop) {
  const Block &block = estimate.flow[loop];
  const std::span<const ptx::Instruction> code = codeOf(estimate, block);
  if (std::ranges::count(block.successors, loop) == 0 || !code.back().guard ||
      std::ranges::any_of(code, &ptx::Instruction::staysRolled) || sizeOf(estimate, block) > longestUnrolled)
    return nullptr;
  const ptx::Instruction *test = estimate.values.definition(*code.back().guard);
  const bool loads = std::ranges::count(code, Opcode::Ld, &ptx::Instruction::opcode) > 0;
  return test && loads && followsCounter(estimate, *test, loop) ? test : nullptr;
}

/// Whether the loop's test sees only literals, and counters that start at one.
bool hasKnownCount(const Estimate &estimate, const ptx::Instruction &test, unsigned loop) {
  const auto isCounterOrLiteral = [&](size_t writer) {
    return estimate.flow.loopOf(writer) == loop ||
           (estimate[writer].opcode == Opcode::Mov && estimate[writer].operands[1].isImmediate());
  };
  bool isKnown = true;
  forEachSource(test, [&](const ptx::Operand &source) {
    isKnown &= std::ranges::all_of(estimate.values.writers(source), isCounterOrLiteral);
  });
  return isKnown;
}

/// The block, if only a branch enters it and it is fit to run under a predicate.
const Block *shortArm(Estimate &estimate, unsigned index) {
  const Block &arm = estimate.flow[index];
  const auto needsBranch = [](const ptx::Instruction &instruction) {
    return instruction.is(Opcode::Call, Opcode::Bar, Opcode::Barrier, Opcode::Atom, Opcode::Shfl,
                          Opcode::Vote) ||
           (instruction.is(Opcode::Div, Opcode::Sqrt, Opcode::Rcp) && instruction.has("rn"));
  };
  const bool fits = arm.predecessors.size() == 1 && arm.successors.size() == 1 &&
                    !estimate.flow[arm.successors[0]].onlyExits &&
                    sizeOf(estimate, arm) <= longestPredicated &&
                    std::ranges::none_of(codeOf(estimate, arm), needsBranch);
  return fits ? &arm : nullptr;
}

/// The blocks of a short `if` or `if`-`else` that ends `block`.
std::vector<const Block *> predicatedArms(Estimate &estimate, const Block &block) {
  const Block *first = shortArm(estimate, block.successors[0]),
              *second = shortArm(estimate, block.successors[1]);
  if (first && first->successors[0] == block.successors[1])
    return {first};
  if (second && second->successors[0] == block.successors[0])
    return {second};
  if (first && second && first->successors == second->successors &&
      sizeOf(estimate, *first) + sizeOf(estimate, *second) <= longestPredicated)
    return {first, second};
  return {};
}

bool endsInJump(const Estimate &estimate, const Block &block) {
  return estimate[block.last].opcode == Opcode::Bra && !estimate[block.last].guard;
}

void dropBranch(Estimate &estimate, const Block &block) {
  IssueCost &cost = estimate.costs[block.last];
  cost.issued -= std::exchange(cost.operations, 0);
}

/// Of the blocks that lead only to this one, one can stand before it. The others jump.
void dropOneJump(Estimate &estimate, const Block &block) {
  const Block *before = nullptr;
  for (const unsigned predecessor : block.predecessors) {
    const Block &other = estimate.flow[predecessor];
    if (other.successors.size() != 1 || other.rank >= block.rank)
      continue;
    if (!endsInJump(estimate, other) && !block.onlyExits)
      return;
    if (endsInJump(estimate, other))
      before = &other;
    if (before && block.onlyExits) // The jump becomes the exit.
      dropBranch(estimate, *before);
  }
  if (before)
    dropBranch(estimate, *before);
}

} // namespace

/// ptxas unrolls short counted loops that load, unless they are marked.
void unrollLoops(Estimate &estimate) {
  for (const unsigned loop : estimate.flow.order()) {
    const ptx::Instruction *test = testIfUnrolled(estimate, loop);
    if (!test)
      continue;
    if (!hasKnownCount(estimate, *test, loop))
      estimate.chargeBefore(loop, remainderTests);
    const Block &block = estimate.flow[loop];
    estimate.costs[block.last].unrolled = unrollFactor;
    for (size_t index = block.first; index <= block.last; ++index)
      if (index == block.last || (estimate[index].is(Opcode::Add, Opcode::Setp) &&
                                  followsCounter(estimate, estimate[index], loop))) {
        estimate.costs[index].issued /= unrollFactor;
        estimate.costs[index].operations /= unrollFactor;
      }
  }
}

void layOutBranches(Estimate &estimate) {
  for (const unsigned index : estimate.flow.order())
    dropOneJump(estimate, estimate.flow[index]);
  std::set<unsigned> joins;
  for (const unsigned index : estimate.flow.order()) {
    const Block &block = estimate.flow[index];
    const ptx::Instruction &branch = estimate[block.last];
    if (block.successors.size() != 2 || !branch.guard)
      continue;
    const std::vector<const Block *> arms = predicatedArms(estimate, block);
    for (const Block *arm : arms) {
      dropBranch(estimate, block);
      if (endsInJump(estimate, *arm))
        dropBranch(estimate, *arm);
      for (IssueCost &cost : costsOf(estimate, *arm)) {
        estimate.costs[block.last].issued += std::exchange(cost.issued, 0);
        cost.isPredicated = true;
      }
    }
    const auto leadsOut = [&](unsigned next) { return estimate.flow[next].onlyExits; };
    if (arms.empty() && block.join != none && estimate.values.varies(*branch.guard) &&
        std::ranges::none_of(block.successors, leadsOut))
      joins.insert(block.join);
  }
  // Lanes that may part meet again at a barrier, which one instruction sets up and another waits for.
  for (const unsigned join : joins)
    estimate.costs[estimate.flow[join].first].issued += 2;
}

} // namespace hone::model
