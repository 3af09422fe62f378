#include "ptx/data_flow.h"

#include "ptx/instruction_kinds.h"

#include <bit>

namespace hone::ptx {

using Kind = Operand::Kind;

DataFlow::DataFlow(const Body &body, const ControlFlow &flow)
    : body_(body), flow_(flow), registers_(body.registers.size() + 1) {
  for (const size_t index : flow.instructionOrder()) {
    forEachResult(body.instructions[index],
                  [&](unsigned result) { registers_[result].writers.push_back(index); });
    forEachSource(body.instructions[index], [&](const Operand &source) {
      if (source.kind == Kind::Register)
        registers_[source.index].readers.push_back(index);
    });
  }
  propagate();
}

const Instruction *DataFlow::definition(const Operand &operand) const {
  return writers(operand).size() == 1 ? &body_.instructions[writers(operand)[0]] : nullptr;
}

bool DataFlow::isWrittenInLoop(const Operand &operand, unsigned head) const {
  return std::ranges::any_of(writers(operand), [&](size_t writer) { return flow_.isInLoop(writer, head); });
}

bool DataFlow::varies(const Operand &operand) const {
  return of(operand).varies || isSpecialRegister(operand, Effect::ReadsThreadIndex);
}

unsigned DataFlow::alignment(const Operand &operand) const {
  if (operand.kind == Kind::Register)
    return of(operand).alignment;
  if (operand.kind == Kind::Integer || operand.kind == Kind::Variable || operand.kind == Kind::Symbol)
    return 1U << std::countr_zero(operand.value | maxAlignment);
  return 1;
}

unsigned DataFlow::alignmentOfResult(const Instruction &instruction) const {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  const std::vector<Operand> &operands = instruction.operands;
  const auto source = [&](size_t position) {
    return position < operands.size() ? alignment(operands[position]) : 1;
  };
  if (instruction.is(Mov, Cvt, Cvta))
    return source(1);
  if (instruction.is(Add, Sub, Or, Xor, Selp))
    return std::min(source(1), source(2));
  if (opcode == And)
    return std::max(source(1), source(2));
  if (opcode == Shl && operands.back().kind == Kind::Integer)
    return source(1) << std::min<uint64_t>(operands.back().value, std::countr_zero(maxAlignment));
  if (instruction.is(Mul, Mad) && !instruction.has("hi"))
    return std::min(source(1) * source(2), opcode == Mad ? source(3) : maxAlignment);
  return 1;
}

void DataFlow::propagate() {
  std::vector<size_t> pending(flow_.instructionOrder().rbegin(), flow_.instructionOrder().rend());
  std::vector<bool> isPending(body_.instructions.size(), true);
  while (!pending.empty()) {
    const Instruction &instruction = body_.instructions[pending.back()];
    isPending[pending.back()] = false;
    pending.pop_back();
    bool differs = instruction.opcode == Opcode::Atom || instruction.has("local");
    forEachSource(instruction, [&](const Operand &source) { differs |= varies(source); });
    const unsigned aligned = hasResult(instruction) ? alignmentOfResult(instruction) : 1;
    forEachResult(instruction, [&](unsigned index) {
      Register &result = registers_[index];
      if ((result.varies || !differs) && result.alignment <= aligned)
        return;
      result.varies |= differs;
      result.alignment = std::min(result.alignment, aligned);
      for (const size_t reader : result.readers)
        if (!isPending[reader]) {
          isPending[reader] = true;
          pending.push_back(reader);
        }
    });
  }
}

} // namespace hone::ptx
