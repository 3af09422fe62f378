#include "ptx/control_flow.h"

#include <ranges>

namespace hone::ptx {
namespace {

bool exits(const Instruction &instruction) { return instruction.is(Opcode::Ret, Opcode::Exit, Opcode::Trap); }

bool jumps(const Instruction &instruction) {
  return exits(instruction) || instruction.is(Opcode::Bra, Opcode::Brx);
}

void forEachTarget(const Instruction &instruction, const auto &visit) {
  for (const Operand &operand : instruction.operands)
    operand.visit([&](const Operand &part) {
      if (part.kind == Operand::Kind::Label)
        visit(part.index);
    });
}

} // namespace

std::vector<unsigned> splitIntoBlocks(const Body &body, bool (*endsBlock)(const Instruction &)) {
  std::vector<bool> starts(body.instructions.size() + 1);
  for (size_t index = 0; index < body.instructions.size(); ++index) {
    if (endsBlock(body.instructions[index]))
      starts[index + 1] = true;
    forEachTarget(body.instructions[index], [&](size_t target) { starts[target] = true; });
  }
  std::vector<unsigned> blockOf(body.instructions.size());
  for (size_t index = 1; index < blockOf.size(); ++index)
    blockOf[index] = blockOf[index - 1] + starts[index];
  return blockOf;
}

ControlFlow::ControlFlow(const Body &body) {
  split(body);
  link(body);
  sort();
  findDominators();
  findJoins();
  findLoops();
}

bool ControlFlow::dominates(size_t earlier, size_t later) const {
  const unsigned above = blockOf_[earlier];
  unsigned block = blockOf_[later];
  if (block == above)
    return earlier <= later;
  while (block != none && blocks_[block].rank > blocks_[above].rank)
    block = blocks_[block].dominator;
  return block == above;
}

bool ControlFlow::runsInEveryTrip(size_t index) const {
  const Block &head = blocks_[loopOf(index)];
  return std::ranges::all_of(head.predecessors, [&](unsigned block) {
    return blocks_[block].rank < head.rank || dominates(index, blocks_[block].last);
  });
}

void ControlFlow::split(const Body &body) {
  blockOf_ = splitIntoBlocks(body, jumps);
  for (size_t index = 0; index < body.instructions.size(); ++index) {
    const Instruction &instruction = body.instructions[index];
    if (blockOf_[index] == blocks_.size())
      blocks_.push_back({.first = index, .onlyExits = exits(instruction) && !instruction.guard});
    blocks_.back().last = index;
  }
}

void ControlFlow::link(const Body &body) {
  for (Block &block : blocks_) {
    const Instruction &end = body.instructions[block.last];
    forEachTarget(end, [&](size_t target) { block.successors.push_back(blockOf_[target]); });
    if ((end.guard || !jumps(end)) && block.last + 1 < blockOf_.size())
      block.successors.push_back(blockOf_[block.last + 1]);
  }
  // LLVM writes a branch with two targets as two branches.
  for (Block &block : blocks_)
    if (block.successors.size() == 2 && body.instructions[block.last].opcode == Opcode::Bra) {
      const Block &next = blocks_[block.successors[1]];
      if (body.instructions[next.first].opcode == Opcode::Bra && next.successors.size() == 1)
        block.successors[1] = next.successors[0];
    }
}

void ControlFlow::sort() {
  std::vector<bool> seen(blocks_.size());
  seen[0] = true;
  for (std::vector<std::pair<unsigned, size_t>> trail{{0, 0}}; !trail.empty();) {
    auto &[block, edge] = trail.back();
    if (edge == blocks_[block].successors.size()) {
      order_.push_back(block);
      trail.pop_back();
      continue;
    }
    const unsigned next = blocks_[block].successors[edge++];
    blocks_[next].predecessors.push_back(block);
    if (!seen[next]) {
      seen[next] = true;
      trail.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order_);
  for (unsigned rank = 0; const unsigned block : order_) {
    blocks_[block].rank = rank++;
    for (size_t index = blocks_[block].first; index <= blocks_[block].last; ++index)
      instructionOrder_.push_back(index);
  }
}

// Without back edges the graph has no cycle, so one pass finds dominators, and one joins.

void ControlFlow::findDominators() {
  for (const unsigned block : order_) {
    unsigned &common = blocks_[block].dominator;
    for (unsigned other : blocks_[block].predecessors) {
      if (blocks_[other].rank >= blocks_[block].rank)
        continue;
      while (common != none && common != other) {
        unsigned &later = blocks_[common].rank > blocks_[other].rank ? common : other;
        later = blocks_[later].dominator;
      }
      common = other;
    }
  }
}

void ControlFlow::findJoins() {
  const auto rankOf = [&](unsigned block) { return block == none ? none : blocks_[block].rank; };
  for (const unsigned block : std::views::reverse(order_)) {
    std::optional<unsigned> common;
    for (unsigned other : blocks_[block].successors) {
      if (rankOf(other) <= rankOf(block) || blocks_[other].onlyExits)
        continue;
      while (common && *common != other) {
        unsigned &earlier = rankOf(*common) < rankOf(other) ? *common : other;
        earlier = blocks_[earlier].join;
      }
      common = other;
    }
    blocks_[block].join = common.value_or(none);
  }
}

void ControlFlow::findLoops() {
  std::vector<std::vector<unsigned>> successors(blocks_.size());
  std::ranges::transform(blocks_, successors.begin(), &Block::successors);
  loops_ = LoopNest(successors);
}

} // namespace hone::ptx
