#include "passes/kernel_facts.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace hone {
namespace {

constexpr StringLiteral factsName = "hone.facts";
constexpr StringLiteral extentsName = "hone.extents";
constexpr std::array<StringLiteral, 3> sourceNames = {"parameter", "block", "grid"};
constexpr std::array<StringLiteral, 4> kindNames = {"unknown", "equals", "below", "aligned"};
constexpr std::array<StringLiteral, 3> accessNames = {"none", "read", "write"};

Metadata *number(Module &module, uint64_t value) {
  return ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(module.getContext()), value));
}

int64_t numberAt(const MDNode *row, unsigned column) {
  return mdconst::extract<ConstantInt>(row->getOperand(column))->getSExtValue();
}

template <class Enum> Enum nameAt(const MDNode *row, unsigned column, ArrayRef<StringLiteral> names) {
  return static_cast<Enum>(find(names, cast<MDString>(row->getOperand(column))->getString()) - names.begin());
}

SmallVector<const MDNode *> rowsOf(const Module &module, StringRef name) {
  const NamedMDNode *table = module.getNamedMetadata(name);
  return table ? SmallVector<const MDNode *>(table->operands()) : SmallVector<const MDNode *>();
}

} // namespace

void attachFacts(Module &module, std::span<const Slot> slots, std::span<const Fact> facts) {
  LLVMContext &context = module.getContext();
  for (const auto [slot, fact] : zip_equal(slots, facts))
    module.getOrInsertNamedMetadata(factsName)->addOperand(MDNode::get(
        context,
        {MDString::get(context, sourceNames[to_underlying(slot.place.source)]),
         number(module, slot.place.index), number(module, slot.place.offset), number(module, slot.place.size),
         MDString::get(context, kindNames[to_underlying(fact.kind)]), number(module, fact.value),
         MDString::get(context, accessNames[to_underlying(slot.access)]), number(module, fact.group)}));
}

KnownFacts attachedFacts(const Module &module) {
  KnownFacts facts;
  for (const MDNode *row : rowsOf(module, factsName)) {
    const Place place{nameAt<Place::Source>(row, 0, sourceNames), static_cast<uint32_t>(numberAt(row, 1)),
                      static_cast<uint32_t>(numberAt(row, 2)), static_cast<uint32_t>(numberAt(row, 3))};
    facts[place] = {{static_cast<uint64_t>(numberAt(row, 5)), nameAt<Fact::Kind>(row, 4, kindNames),
                     static_cast<uint8_t>(numberAt(row, 7))},
                    nameAt<Slot::Access>(row, 6, accessNames)};
  }
  return facts;
}

void attachExtent(Module &module, const Place &place, Extent extent) {
  module.getOrInsertNamedMetadata(extentsName)
      ->addOperand(
          MDNode::get(module.getContext(), {number(module, place.index), number(module, place.offset),
                                            number(module, extent.begin), number(module, extent.end)}));
}

Extent attachedExtent(const Module &module, const Place &place) {
  for (const MDNode *row : rowsOf(module, extentsName))
    if (place.source == Place::Source::Parameter && numberAt(row, 0) == place.index &&
        numberAt(row, 1) == place.offset)
      return {numberAt(row, 2), numberAt(row, 3)};
  return {};
}

} // namespace hone
