#include "compiler/summary/find_tables.h"

#include "compiler/analysis/binding_times.h"
#include "compiler/analysis/kernel_writes.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/table_facts.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::summary {
namespace {

constexpr unsigned maxIndirections = 3;
/// The fewest loads outside loops that are worth a guard.
constexpr size_t leastLoads = 12;

bool isInConstantBank(const Value *root) {
  return root->getType()->getPointerAddressSpace() == ir::constantSpace;
}

/// Visits the arguments and variables that a static load starts from, with the number of pointers on the way.
void forEachRoot(const LoadInst &load, unsigned indirections,
                 function_ref<void(const Value *, unsigned)> visit) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(load.getPointerOperand(), objects, nullptr, /*MaxLookup=*/0);
  for (const Value *object : objects)
    if (!isa<LoadInst>(object) || ir::placeOf(object))
      visit(object, indirections);
    else if (indirections < maxIndirections)
      forEachRoot(*cast<LoadInst>(object), indirections + 1, visit);
}

bool mayBeProfitable(Function &kernel, const analysis::BindingTimes &times) {
  const auto decidesWork = [&](Instruction &instruction) {
    if (const auto sealed = ir::Sealed::match(&instruction))
      return sealed->isIntegerDivision() && times.dependsOnTable(instruction.getOperand(1));
    if (isa<LoadInst>(instruction))
      return times.dependsOnTable(&instruction) && times.unrolledNest(instruction.getParent());
    return isa<ICmpInst, SwitchInst>(instruction) &&
           any_of(instruction.operand_values(),
                  [&](const Value *value) { return times.dependsOnTable(value); });
  };
  return times.tableLoads().size() >= leastLoads || any_of(instructions(kernel), decidesWork);
}

std::optional<protocol::Place> placeOfNumber(const Value *value) {
  const auto shape = ir::shapeReadOf(value);
  return shape ? shape->place : value->getType()->isPointerTy() ? std::nullopt : ir::placeOf(value);
}

protocol::Remark refuseTable(const LoadInst &read, const Value *root, const analysis::KernelMemory &memory,
                             const analysis::Hints &hints) {
  const analysis::KernelWrites writes = analysis::findWrites(memory);
  if (hints.forbidden.namesData(root))
    return ir::refuse(read, "the program forbids it", "remove the call of hone::neverSpecializeData");
  if (isInConstantBank(root) || writes.spares(root))
    return ir::refuse(read, "too little depends on it to pay for a guard", "call hone::specializeData on it");
  if (writes.anything && writes.anything == memory.wait)
    return ir::refuse(
        *writes.anything, "here the kernel may wait for another writer of it",
        "do without the fence, volatile read or atomic's result, or make the table __constant__");
  if (writes.anything)
    return ir::refuse(
        *writes.anything, "here the kernel may write any memory",
        "write through a pointer among the arguments, in the kernel's own code, or make the table "
        "__constant__");
  const auto *write = find_if(memory.accesses, [&](const analysis::MemoryAccess &access) {
    return access.writes && (getUnderlyingObjectAggressive(access.pointer) == root ||
                             is_contained(make_second_range(access.roots), ir::placeOf(root)));
  });
  return ir::refuse(write == memory.accesses.end() ? cast<Instruction>(read) : *write->instruction,
                    "the kernel writes it", "pass the part that is only read as an argument of its own");
}

} // namespace

std::map<protocol::TableSource, TableCandidate>
reviewTables(Function &kernel, const analysis::KernelMemory &memory, const LoopInfo &loops,
             const protocol::KernelSummary &summary, const analysis::Hints &hints) {
  const auto couldBeKnown = [&](const Value *value) {
    return placeOfNumber(value) || ir::sourceOf(value, summary.variables);
  };
  const analysis::BindingTimes times(kernel, loops, {couldBeKnown});
  std::map<protocol::TableSource, TableCandidate> candidates;
  for (const LoadInst *load : times.tableLoads())
    forEachRoot(*load, 0, [&](const Value *root, unsigned) {
      const auto source = ir::sourceOf(root, summary.variables);
      if (!source || analysis::isLiteralTable(root) || candidates.contains(*source))
        return;
      const bool isTable = std::ranges::count(summary.tables, *source, &protocol::TableUse::source) > 0;
      candidates[*source] = {load, isTable ? ir::Refusal() : refuseTable(*load, root, memory, hints)};
    });
  return candidates;
}

KernelTables findTables(Function &kernel, const analysis::KernelMemory &memory, const LoopInfo &loops,
                        std::span<const std::string> variables, const analysis::Hints &hints) {
  const analysis::KernelWrites writes = analysis::findWrites(memory);
  const auto isKnown = [&](const Value *value) {
    if (!value->getType()->isPointerTy()) {
      const auto place = placeOfNumber(value);
      return place && !hints.forbidden.values.contains(*place);
    }
    return ir::sourceOf(value, variables) && !hints.forbidden.namesData(value) &&
           (isInConstantBank(value) || writes.spares(value));
  };
  const analysis::BindingTimes times(kernel, loops, {isKnown});
  if (!hints.wanted.namesAnyData() && !mayBeProfitable(kernel, times))
    return {};

  // A pointer in a table could lead to what is forbidden, or to what the kernel writes unseen.
  const bool followsPointers = !hints.forbidden.namesAnyData() && !writes.anything;
  std::map<protocol::TableSource, protocol::TableUse> tables;
  for (const LoadInst *load : times.tableLoads())
    forEachRoot(*load, 0, [&](const Value *root, unsigned indirections) {
      if (const auto source = ir::sourceOf(root, variables); source && !analysis::isLiteralTable(root)) {
        protocol::TableUse &use = tables[*source];
        use = {*source, isInConstantBank(root),
               followsPointers ? std::max(use.indirections, indirections) : 0, hints.wanted.namesData(root)};
      }
    });

  KernelTables found;
  for (const auto &[source, use] : tables)
    if (found.tables.size() < protocol::maxTables)
      found.tables.push_back(use);
  const auto noteIndex = [&](const Value &value) {
    if (const auto place = placeOfNumber(&value); place && times.controlsUnrolling(&value) && !tables.empty())
      found.indices.insert(*place);
  };
  for_each(kernel.args(), noteIndex);
  for_each(instructions(kernel), noteIndex);
  return found;
}

} // namespace hone::summary
