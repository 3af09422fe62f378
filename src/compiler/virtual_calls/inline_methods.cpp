// Before:  case 1: %a = call @Circle::area(%p)        After:  case 1: %r = load %p + 8; %a = pi * %r * %r
//
// A call costs a GPU far more than LLVM's inliner thinks: what is passed by reference goes through local
// memory, and the registers follow a convention. A recursive function, such as that of a list of shapes which
// is itself a shape, is inlined once into the callers outside its cycle. It takes in only small methods
// itself, as the program has sized its stack for nvcc's frames.

#include "compiler/virtual_calls/class_table.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// Limits on inlining, in instructions. A function with one caller may be larger.
constexpr unsigned maxSize = 1500, maxSizeIfMarked = 200, maxSizeInRecursion = 40, maxGrowth = 12000;

using Functions = SmallPtrSet<const Function *, 8>;

/// A function's calls of methods that could be inlined, the smallest callee first.
struct Calls : std::multimap<unsigned, CallBase *> {
  explicit Calls(Function &caller) {
    for (Instruction &instruction : instructions(caller))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        consider(*call);
  }

  void consider(CallBase &call) {
    const Function *callee = call.getCalledFunction();
    if (!call.hasFnAttr(ClassTable::methodCall) || !callee || callee->isDeclaration() ||
        call.getAttributes().hasFnAttr(Attribute::NoInline))
      return;
    // To nvcc, __noinline__ says nothing about a virtual call. It can only be meant to keep the code small.
    if (const unsigned size = callee->getInstructionCount(); size <= maxSizeIfMarked || !call.isNoInline())
      emplace(size, &call);
  }
};

void inlineInto(Function &caller, const Functions &recursive) {
  const bool isInCycle = recursive.contains(&caller);
  Calls calls(caller);
  for (unsigned growth = 0; !calls.empty();) {
    const auto [size, call] = *calls.begin();
    calls.erase(calls.begin());
    const Function *callee = call->getCalledFunction();
    const bool suits = isInCycle ? size <= maxSizeInRecursion && !recursive.contains(callee)
                                 : size <= maxSize || callee->hasOneLiveUse();
    InlineFunctionInfo inlined;
    if (!suits || growth + size > maxGrowth ||
        !InlineFunction(*call, inlined, /*MergeAttributes=*/true).isSuccess())
      continue;
    growth += size;
    for (CallBase *inner : inlined.InlinedCallSites)
      if (recursive.contains(callee) && !recursive.contains(inner->getCalledFunction()))
        calls.consider(*inner);
  }
}

} // namespace

bool inlineMethods(Module &module, ModuleAnalysisManager &) {
  SmallVector<Function *> calleesFirst;
  Functions recursive;
  {
    CallGraph graph(module);
    // Few programs ever reach a dispatcher, so a cycle through one must not keep their methods out of line.
    for (const Function &function : module)
      if (function.hasFnAttribute(ClassTable::dispatcher))
        graph[&function]->removeAllCalledFunctions();
    for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
      for (const CallGraphNode *node : *component)
        if (Function *function = node->getFunction();
            function && !function->hasFnAttribute(ClassTable::dispatcher)) {
          calleesFirst.push_back(function);
          if (component.hasCycle())
            recursive.insert(function);
        }
  }
  for (Function *function : calleesFirst)
    inlineInto(*function, recursive);
  // LLVM's inliner comes next.
  for (Function *function : calleesFirst)
    if (recursive.contains(function))
      for (const auto &[size, call] : Calls(*function))
        call->setIsNoInline();
  return true;
}

} // namespace hone::virtual_calls
