// Before:  %t = hone.type %v        After:  %t = rotate right (%v & (the table's alignment - 1)), by the
//                                                stride's bits

#include "passes/class_table.h"
#include "passes/passes.h"

using namespace llvm;

namespace hone {
namespace {

bool lowerTests(Function &function, bool onlyConstants) {
  const std::optional<ClassTable> table = ClassTable::of(*function.getParent());
  bool changed = false;
  for (const TypeTest &test : TypeTest::allIn(function))
    if (!onlyConstants || table->offsetOf(*test.vtablePointer())) {
      IRBuilder<> builder(&test.call());
      test.replaceBy(table->computeType(builder, test.vtablePointer()));
      changed = true;
    }
  return changed;
}

} // namespace

bool foldTypeTests(Function &function, FunctionAnalysisManager &) { return lowerTests(function, true); }

bool lowerTypeTests(Function &function, FunctionAnalysisManager &) { return lowerTests(function, false); }

} // namespace hone
