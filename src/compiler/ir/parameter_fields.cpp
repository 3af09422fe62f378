#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::ir {

std::optional<protocol::Place> placeOf(const Value *value) {
  Type *type = value->getType();
  const auto *load = dyn_cast<LoadInst>(value);
  APInt offset(64, 0);
  const auto *parameter = dyn_cast<Argument>(value);
  if (load && load->isSimple() && load->getPointerAddressSpace() == 0)
    parameter = dyn_cast<Argument>(
        load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true));
  if (!parameter || !isKernel(*parameter->getParent()) || parameter->hasByValAttr() != (load != nullptr) ||
      !(type->isIntOrPtrTy() || type->isFloatingPointTy()))
    return std::nullopt;

  const DataLayout &layout = parameter->getParent()->getDataLayout();
  const uint64_t size = layout.getTypeStoreSize(type);
  const uint64_t limit = load ? layout.getTypeAllocSize(parameter->getParamByValType()) : size;
  if (size > 8 || offset.uge(limit) || offset.getZExtValue() + size > limit)
    return std::nullopt;
  return protocol::Place{protocol::Place::Source::Parameter, parameter->getArgNo(),
                         static_cast<uint32_t>(offset.getZExtValue()), static_cast<uint32_t>(size)};
}

ParameterUses usesOfStruct(Argument &parameter) {
  assert(parameter.hasByValAttr());
  struct Pointer {
    Value *value;
    int64_t offset;
    SmallVector<Value *, 2> indices;
  };
  const DataLayout &layout = parameter.getParent()->getDataLayout();
  ParameterUses uses;
  SmallVector<Pointer> pending = {{&parameter, 0, {}}};
  SmallPtrSet<const Value *, 16> seen;
  while (!pending.empty()) {
    const Pointer pointer = pending.pop_back_val();
    for (Use &use : pointer.value->uses()) {
      User *user = use.getUser();
      Pointer next{user, pointer.offset, pointer.indices};
      SmallMapVector<Value *, APInt, 4> terms;
      APInt offset(64, 0);
      if (auto *load = dyn_cast<LoadInst>(user)) {
        uses.reads.push_back({load, pointer.offset, pointer.indices});
      } else if (auto *step = dyn_cast<GetElementPtrInst>(user);
                 step && step->collectOffset(layout, 64, terms, offset)) {
        next.offset += offset.getSExtValue();
        append_range(next.indices, make_first_range(terms));
        pending.push_back(next);
      } else if (isa<PHINode, SelectInst>(user)) {
        next.indices.push_back(user);
        if (seen.insert(user).second)
          pending.push_back(next);
      } else {
        const auto *copy = dyn_cast<MemTransferInst>(user);
        uses.isCopied |= copy != nullptr;
        uses.escapes |= !isa<ICmpInst>(user) && !(copy && &use == &copy->getRawSourceUse());
      }
    }
  }
  return uses;
}

} // namespace hone::ir
