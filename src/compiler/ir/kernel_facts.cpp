#include "compiler/ir/kernel_facts.h"

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/metadata_rows.h"

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral factsName = "hone.facts";
constexpr StringLiteral extentsName = "hone.extents";
constexpr StringLiteral limitsName = "hone.limits";
constexpr std::array<StringLiteral, 3> sourceNames = {"parameter", "block", "grid"};
constexpr std::array<StringLiteral, 4> kindNames = {"unknown", "equals", "below", "aligned"};
constexpr std::array<StringLiteral, 3> accessNames = {"none", "read", "write"};

protocol::Place placeIn(const MDNode *row) {
  return {nameAt<protocol::Place::Source>(row, 0, sourceNames), numberAt<uint32_t>(row, 1),
          numberAt<uint32_t>(row, 2), numberAt<uint32_t>(row, 3)};
}

} // namespace

void attachFacts(Module &module, std::span<const protocol::Slot> slots,
                 std::span<const protocol::Fact> facts) {
  for (const auto [slot, fact] : zip_equal(slots, facts))
    addRow(module, factsName,
           {sourceNames[to_underlying(slot.place.source)], slot.place.index, slot.place.offset,
            slot.place.size, kindNames[to_underlying(fact.kind)], static_cast<int64_t>(fact.value),
            accessNames[to_underlying(slot.access)], fact.group});
}

KnownFacts attachedFacts(const Module &module) {
  KnownFacts facts;
  for (const MDNode *row : rowsOf(module, factsName)) {
    facts[placeIn(row)] = {{numberAt<uint64_t>(row, 5), nameAt<protocol::Fact::Kind>(row, 4, kindNames),
                            numberAt<uint8_t>(row, 7)},
                           nameAt<protocol::Slot::Access>(row, 6, accessNames)};
  }
  return facts;
}

void dropFact(Module &module, const protocol::Place &place) {
  if (NamedMDNode *table = module.getNamedMetadata(factsName)) {
    const SmallVector<MDNode *> rows(table->operands());
    table->clearOperands();
    for (MDNode *row : rows)
      if (placeIn(row) != place)
        table->addOperand(row);
  }
}

void attachExtents(Module &module, const std::map<protocol::Place, protocol::Extent> &extents) {
  for (const StringRef name : {extentsName, limitsName})
    if (NamedMDNode *rows = module.getNamedMetadata(name))
      rows->clearOperands();
  for (const auto &[place, extent] : extents) {
    addRow(module, extentsName,
           {place.index, place.offset, extent.begin, extent.end, extent.firstBegin, extent.firstEnd});
    for (const protocol::Formula &limit : extent.limits)
      addRow(module, limitsName, {place.index, place.offset, extent.limitBegin, limit.text()});
  }
}

std::map<protocol::Place, protocol::Extent> attachedExtents(const Module &module) {
  std::map<protocol::Place, protocol::Extent> extents;
  for (const MDNode *row : rowsOf(module, extentsName)) {
    const protocol::Place place{protocol::Place::Source::Parameter, static_cast<uint32_t>(numberAt(row, 0)),
                                static_cast<uint32_t>(numberAt(row, 1)), sizeof(uint64_t)};
    extents[place] = attachedExtent(module, place);
  }
  return extents;
}

protocol::Extent attachedExtent(const Module &module, const protocol::Place &place) {
  const auto isOfPlace = [&](const MDNode *row) {
    return place.source == protocol::Place::Source::Parameter && numberAt(row, 0) == place.index &&
           numberAt(row, 1) == place.offset;
  };
  protocol::Extent extent;
  for (const MDNode *row : rowsOf(module, extentsName))
    if (isOfPlace(row))
      extent = {numberAt(row, 2), numberAt(row, 3), numberAt(row, 4), numberAt(row, 5)};
  for (const MDNode *row : rowsOf(module, limitsName))
    if (isOfPlace(row)) {
      extent.limitBegin = numberAt(row, 2);
      extent.limits.push_back(protocol::Formula::parse(textAt(row, 3)));
    }
  return extent;
}

Constant *passedVariable(Module &module, StringRef name) {
  if (GlobalVariable *existing = module.getNamedGlobal(name))
    return existing;
  // A weak one may be null.
  auto *variable = new GlobalVariable(module, Type::getInt8Ty(module.getContext()), false,
                                      GlobalValue::ExternalWeakLinkage, nullptr, name, nullptr,
                                      GlobalValue::NotThreadLocal, globalSpace);
  variable->setAlignment(Align(1));
  return variable;
}

} // namespace hone::ir
