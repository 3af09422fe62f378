// A backward slice from the exits of loops. It errs towards taking more, which can only hide a deadlock.

#include "emulator/frontend/loop_control.h"

#include "ptx/instruction_kinds.h"

#include <map>

namespace hone::emulator {
namespace {

using Kind = ptx::Operand::Kind;

constexpr unsigned noLoop = ptx::LoopNest::none;

struct Loop {
  /// Those of its branches that stay inside it.
  std::vector<size_t> branches;
  bool allBranchesTaken = false;
};

class Slicer {
public:
  Slicer(const PtxRoutine &routine, std::span<const unsigned> blockOf,
         const std::vector<std::vector<unsigned>> &successors, const ptx::LoopNest &loops)
      : routine_(routine), instructions_(routine.body.instructions), blockOf_(blockOf),
        successors_(successors), nest_(loops), writers_(routine.body.registers.size()),
        taken_(instructions_.size()), result_{.registers = std::vector<bool>(writers_.size())} {}

  LoopControl run() {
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
  unsigned loopOf(size_t instruction) const { return nest_.loopOf(blockOf_[instruction]); }

  void survey(size_t index) {
    const ptx::Instruction &instruction = instructions_[index];
    forEachResult(instruction, [&](unsigned result) { writers_[result].push_back(index); });
    if (!instruction.is(Opcode::Bra, Opcode::Brx, Opcode::Ret, Opcode::Exit))
      return;
    const unsigned loop = loopOf(index);
    const auto stays = [&](unsigned next) { return nest_.contains(loop, next); };
    if (loop != noLoop && instruction.opcode == Opcode::Bra &&
        std::ranges::all_of(successors_[blockOf_[index]], stays))
      loops_[loop].branches.push_back(index);
    else if (loop != noLoop || !routine_.function->isKernel) // A function may be called from a loop.
      take(index);
  }

  void takeIfEffective(size_t index) {
    const ptx::Instruction &instruction = instructions_[index];
    if (loopOf(index) == noLoop && routine_.function->isKernel)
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
    for (unsigned loop = loopOf(index); loop != noLoop && !std::exchange(loops_[loop].allBranchesTaken, true);
         loop = nest_.outerLoop(loop))
      for (const size_t branch : loops_[loop].branches)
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
  const ptx::LoopNest &nest_;
  /// By their heads.
  std::map<unsigned, Loop> loops_;
  std::vector<std::vector<size_t>> writers_;
  std::vector<bool> taken_;
  std::vector<size_t> pending_;
  LoopControl result_;
};

} // namespace

LoopControl findLoopControl(const PtxRoutine &routine, std::span<const unsigned> blockOf,
                            const std::vector<std::vector<unsigned>> &successors,
                            const ptx::LoopNest &loops) {
  return Slicer(routine, blockOf, successors, loops).run();
}

} // namespace hone::emulator
