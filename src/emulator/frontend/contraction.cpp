//   mul.f32 t, a, b;          nop;
//   sub.f32 d, c, t;    to    fma.rn.f32 d, -a, b, c;
//
// The rules are those that ptxas 13.0 shows in its machine code. A product is fused if all its uses, also
// through `mov` and `neg`, are sums of its type and `.ftz`, and no label or branch lies between. Of two
// products in one sum, the first is fused.

#include "emulator/frontend/contraction.h"

#include "ptx/control_flow.h"
#include "ptx/instruction_kinds.h"

#include <map>

namespace hone::emulator {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Instruction;
using ptx::Opcode;

/// The type of an instruction that has no modifiers but that, `.ftz` and, if `maySaturate`, `.sat`.
std::optional<ptx::Type> plainTypeOf(const Instruction &instruction, bool maySaturate) {
  std::optional<ptx::Type> type;
  for (const std::string_view modifier : instruction.modifiers)
    if (modifier != "ftz" && !(maySaturate && modifier == "sat")) {
      type = ptx::typeNamed(modifier);
      if (!type)
        break;
    }
  return type;
}

bool endsFusion(const Instruction &instruction) {
  return instruction.is(Opcode::Bra, Opcode::Brx, Opcode::Ret, Opcode::Exit, Opcode::Call);
}

class Contractor {
public:
  explicit Contractor(ptx::Body &body)
      : code_(body.instructions), reads_(body.registers.size()), writes_(body.registers.size()),
        blockOf_(splitIntoBlocks(body, endsFusion)) {}

  void run() {
    for (size_t index = 0; index < code_.size(); ++index)
      survey(index);
    std::map<size_t, Multiplication> products;
    for (size_t index = 0; index < code_.size(); ++index)
      if (Multiplication product{index}; isProduct(code_[index]) && collectUses(product, index, false))
        products.emplace(index, std::move(product));
    for (const size_t operand : {1, 2})
      for (const auto &[index, product] : products)
        if (std::ranges::any_of(product.sums, [&](const Use &use) { return use.operand == operand; }))
          fuse(product);
  }

private:
  struct Use {
    size_t instruction, operand;
    bool negated = false;
  };

  struct Multiplication {
    size_t instruction;
    std::vector<Use> sums{};
    /// The moves and negations on the way to them.
    std::vector<size_t> carriers{};
  };

  void survey(size_t index) {
    const Instruction &instruction = code_[index];
    for (size_t position = 0; position < instruction.operands.size(); ++position)
      instruction.operands[position].visit([&](const ptx::Operand &part) {
        if (part.kind == Kind::Register && position == 0 && hasResult(instruction))
          writes_[part.index].push_back(index);
        else if (part.kind == Kind::Register)
          reads_[part.index].push_back({index, position});
      });
  }

  static bool isProduct(const Instruction &instruction) {
    const std::optional<ptx::Type> type =
        instruction.opcode == Opcode::Mul ? plainTypeOf(instruction, false) : std::nullopt;
    return type && ptx::isFloat(*type) && instruction.operands.size() == 3;
  }

  bool factorsLast(const Multiplication &product, size_t until) const {
    return std::ranges::all_of(
        std::span(code_[product.instruction].operands).subspan(1), [&](const auto &factor) {
          if (factor.kind != Kind::Register)
            return factor.isImmediate();
          const auto next = std::ranges::lower_bound(writes_[factor.index], product.instruction);
          return next == writes_[factor.index].end() || *next >= until;
        });
  }

  /// False if a use of the result of `source` rules fusion out.
  bool collectUses(Multiplication &product, size_t source, bool negated) const {
    constexpr size_t maxCarriers = 16;
    const Instruction &multiply = code_[product.instruction];
    const ptx::Operand &result = code_[source].operands[0];
    if (code_[source].guard || result.kind != Kind::Register || writes_[result.index].size() != 1 ||
        product.carriers.size() > maxCarriers)
      return false;
    return std::ranges::all_of(reads_[result.index], [&](const Use &use) {
      const Instruction &user = code_[use.instruction];
      if (use.instruction <= source || blockOf_[use.instruction] != blockOf_[source] ||
          user.operands[use.operand].kind != Kind::Register)
        return false;
      if (user.operands.size() == 2 &&
          (user.opcode == Opcode::Mov ||
           (user.opcode == Opcode::Neg && plainTypeOf(user, false) == plainTypeOf(multiply, false)))) {
        product.carriers.push_back(use.instruction);
        return collectUses(product, use.instruction, negated != (user.opcode == Opcode::Neg));
      }
      const bool isNew =
          std::ranges::find(product.sums, use.instruction, &Use::instruction) == product.sums.end();
      product.sums.push_back({use.instruction, use.operand, negated});
      return isNew && isSum(user) && use.operand != 0 &&
             plainTypeOf(user, true) == plainTypeOf(multiply, false) &&
             user.has("ftz") == multiply.has("ftz") && factorsLast(product, use.instruction);
    });
  }

  static bool isSum(const Instruction &instruction) {
    return instruction.is(Opcode::Add, Opcode::Sub) && instruction.operands.size() == 3;
  }

  void fuse(const Multiplication &product) {
    if (!std::ranges::all_of(product.sums, [&](const Use &use) { return isSum(code_[use.instruction]); }))
      return;
    const std::vector<ptx::Operand> &factors = code_[product.instruction].operands;
    for (const Use &use : product.sums) {
      Instruction &sum = code_[use.instruction];
      const bool subtracts = sum.opcode == Opcode::Sub;
      ptx::Operand addend = sum.operands[3 - use.operand], first = factors[1];
      addend.negated ^= subtracts && use.operand == 1;
      first.negated ^= use.negated != (subtracts && use.operand == 2);
      sum.opcode = Opcode::Fma;
      sum.modifiers.insert(sum.modifiers.begin(), "rn");
      sum.operands = {sum.operands[0], std::move(first), factors[2], std::move(addend)};
    }
    for (const size_t carrier : product.carriers)
      code_[carrier] = {.opcode = Opcode::Nop};
    code_[product.instruction] = {.opcode = Opcode::Nop};
  }

  std::vector<Instruction> &code_;
  std::vector<std::vector<Use>> reads_;
  std::vector<std::vector<size_t>> writes_;
  std::vector<unsigned> blockOf_;
};

} // namespace

void contract(ptx::Body &body) { Contractor(body).run(); }

} // namespace hone::emulator
