// A hint is inline PTX that holds only a comment, such as "// hone wants data", so it is harmless wherever it
// is left. It stays in the embedded bitcode, and is dropped before any optimisation.

#include "compiler/analysis/hints.h"

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::analysis {
namespace {

using enum ir::Marker;

bool isHint(const Instruction &instruction) {
  const std::optional<ir::Marker> marker = ir::markerOf(instruction);
  return marker && is_contained({WantsValue, WantsData, ForbidsValue, ForbidsData}, *marker);
}

void nameValue(const Value *value, HintTargets &targets) {
  SmallSetVector<const Value *, 8> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next)
    if (const auto place = ir::placeOf(sources[next]))
      targets.values.insert(*place);
    else if (const auto shape = ir::shapeReadOf(sources[next]))
      targets.values.insert(shape->place);
    else if (const auto *instruction = dyn_cast<Instruction>(sources[next]))
      sources.insert_range(instruction->operand_values());
}

void nameData(const Value *pointer, HintTargets &targets) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  for (const Value *object : objects)
    if (const auto place = ir::placeOf(object))
      targets.buffers.insert(*place);
    else if (isa<GlobalVariable>(object))
      targets.variables.insert(object);
    else
      targets.otherData = true;
}

} // namespace

bool HintTargets::namesData(const Value *root) const {
  const auto place = ir::placeOf(root);
  return otherData || (place ? buffers.contains(*place) : variables.contains(root));
}

Hints findHints(Function &kernel) {
  Hints hints;
  for (Function *function : reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function))
      if (const auto marker = ir::markerOf(instruction); marker == WantsValue || marker == ForbidsValue)
        nameValue(instruction.getOperand(0), marker == WantsValue ? hints.wanted : hints.forbidden);
      else if (marker == WantsData || marker == ForbidsData)
        nameData(instruction.getOperand(0), marker == WantsData ? hints.wanted : hints.forbidden);
  return hints;
}

bool dropHints(Function &function, FunctionAnalysisManager &) {
  SmallVector<WeakTrackingVH> operands;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (isHint(instruction)) {
      operands.emplace_back(instruction.getOperand(0));
      instruction.eraseFromParent();
    }
  const bool changed = !operands.empty();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(operands);
  return changed;
}

} // namespace hone::analysis
