// Before:  %q = udiv i64 %n, %d        After:  if (%n | %d) >> 32 is 0: %q = zext(udiv i32 %n, %d)
//                                              else:                    %q = udiv i64 %n, %d
//
// LLVM's own bypass, which the back end would run only when it is too late to improve the 32-bit division.

#include <llvm/IR/Function.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BypassSlowDivision.h>

using namespace llvm;

namespace hone::optimize {

bool bypassDivision(Function &function, FunctionAnalysisManager &) {
  const DenseMap<unsigned, unsigned> widths = {{64, 32}};
  bool changed = false;
  // Each call follows its block through the splits that it makes, and must not see the slow paths again.
  for (BasicBlock *block : to_vector(make_pointer_range(function)))
    changed |= bypassSlowDivision(block, widths);
  return changed;
}

} // namespace hone::optimize
