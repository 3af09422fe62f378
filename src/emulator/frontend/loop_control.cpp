// A backward slice from the exits of loops. It errs towards taking more, which can only hide a deadlock.

#include "emulator/frontend/loop_control.h"

#include "ptx/instruction_kinds.h"

#include <map>

namespace hone::emulator {
namespace {

using Kind = ptx::Operand::Kind;

/// The blocks of a loop have consecutive ranks.
struct Loop {
  unsigned first, last;
  Loop *outer = nullptr;
  /// Those of its branches that stay inside it.
  std::vector<size_t> branches;
  bool allBranchesTaken = false;
};

class Slicer {
public:
  Slicer(const PtxRoutine &routine, std::span<const unsigned> blockOf,
         const std::vector<std::vector<unsigned>> &successors)
      : routine_(routine), instructions_(routine.body.instructions), blockOf_(blockOf),
        successors_(successors), writers_(routine.body.registers.size()), taken_(instructions_.size()),
        result_{.registers = std::vector<bool>(writers_.size())} {}

  LoopControl run() {
    findLoops();
    for (size_t index = 0; index < instructions_.size(); ++index)
      survey(index);
    for (size_t index = 0; index < instructions_.size(); ++index)
      takeIfEffective(index);
    while (!pending_.empty()) {
      const size_t index = pending_.back();
      pending_.pop_back();
      followSources(index);
    }
    return std::move(result_);
  }

private:
  unsigned rankOf(unsigned block) const { return routine_.blocks[block].rank; }
  Loop *loopOf(size_t instruction) const { return innermost_[rankOf(blockOf_[instruction])]; }

  void findLoops() {
    for (unsigned block = 0; block < successors_.size(); ++block)
      for (const unsigned next : successors_[block])
        // Blocks that are never reached have rank 0, like the first.
        if (rankOf(next) <= rankOf(block) && (block == 0 || rankOf(block) != 0)) {
          Loop &loop = loops_.try_emplace(rankOf(next), Loop{.first = rankOf(next), .last = 0}).first->second;
          loop.last = std::max(loop.last, rankOf(block));
        }
    Loop *open = nullptr;
    for (unsigned rank = 0; rank < routine_.blocks.size(); ++rank) {
      while (open && open->last < rank) {
        if (open->outer)
          open->outer->last = std::max(open->outer->last, open->last);
        open = open->outer;
      }
      if (const auto found = loops_.find(rank); found != loops_.end())
        found->second.outer = std::exchange(open, &found->second);
      innermost_.push_back(open);
    }
  }

  void survey(size_t index) {
    const ptx::Instruction &instruction = instructions_[index];
    forEachResult(instruction, [&](unsigned result) { writers_[result].push_back(index); });
    if (!instruction.is(Opcode::Bra, Opcode::Brx, Opcode::Ret, Opcode::Exit))
      return;
    Loop *loop = loopOf(index);
    const auto stays = [&](unsigned next) {
      return rankOf(next) >= loop->first && rankOf(next) <= loop->last;
    };
    if (loop && instruction.opcode == Opcode::Bra && std::ranges::all_of(successors_[blockOf_[index]], stays))
      loop->branches.push_back(index);
    else if (loop || !routine_.function->isKernel) // A function may be called from a loop.
      take(index);
  }

  void takeIfEffective(size_t index) {
    const ptx::Instruction &instruction = instructions_[index];
    if (!loopOf(index) && routine_.function->isKernel)
      return;
    if (!effectsOf(instruction).has(ptx::Effect::WritesMemory) &&
        unitOf(instruction.opcode) != ptx::Unit::Copy &&
        !instruction.is(Opcode::Trap, Opcode::Bar, Opcode::Barrier))
      return;
    takeBranchesAround(index);
    // Any store to memory that others see counts as progress, whatever it stores.
    if (instruction.opcode != Opcode::St || instruction.guard ||
        !(instruction.has("global") || instruction.has("shared")))
      take(index);
  }

  void take(size_t index) {
    if (!taken_[index])
      pending_.push_back(index);
    taken_[index] = true;
  }

  void takeBranchesAround(size_t index) {
    for (Loop *loop = loopOf(index); loop && !std::exchange(loop->allBranchesTaken, true); loop = loop->outer)
      for (const size_t branch : loop->branches)
        take(branch);
  }

  void followSources(size_t index) {
    const ptx::Instruction &instruction = instructions_[index];
    const auto follow = [&](const ptx::Operand &part) {
      if (isSpecialRegister(part, ptx::Effect::ReadsClock))
        result_.timedBlocks.push_back(blockOf_[index]);
      if (part.kind != Kind::Register || result_.registers[part.index])
        return;
      result_.registers[part.index] = true;
      for (const size_t writer : writers_[part.index]) {
        take(writer);
        if (writers_[part.index].size() > 1)
          takeBranchesAround(writer);
      }
    };
    forEachSource(instruction, follow);
    if (instruction.is(Opcode::Addc, Opcode::Subc, Opcode::Madc))
      for (size_t earlier = index; earlier-- > 0;)
        if (instructions_[earlier].has("cc"))
          return take(earlier);
  }

  const PtxRoutine &routine_;
  const std::vector<ptx::Instruction> &instructions_;
  std::span<const unsigned> blockOf_;
  const std::vector<std::vector<unsigned>> &successors_;
  /// By the rank of their head.
  std::map<unsigned, Loop> loops_;
  std::vector<Loop *> innermost_;
  std::vector<std::vector<size_t>> writers_;
  std::vector<bool> taken_;
  std::vector<size_t> pending_;
  LoopControl result_;
};

} // namespace

LoopControl findLoopControl(const PtxRoutine &routine, std::span<const unsigned> blockOf,
                            const std::vector<std::vector<unsigned>> &successors) {
  return Slicer(routine, blockOf, successors).run();
}

} // namespace hone::emulator
