// Before:  load a[sext(%i - 1)]; load a[zext nneg (%i + 512)]
// After:   %p = &a[sext(%i - 1)]; load %p; load %p + 513 * 4
//
// An access can add a constant to its address for free, but a 64-bit address costs two or three
// instructions. LLVM splits off constants only through additions that still carry their no-overflow flags,
// and its own simplifications drop many. Here signed indices are taken apart whatever their flags. If that
// overlooked a wrap, two accesses that both execute, from one pointer, would lie 2^32 elements apart with an
// overflowed int as the index of one of them. Unsigned indices may wrap on purpose, and are left whole.

#include "passes/passes.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/Local.h>

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

DEBUG_COUNTER(ShareCounter, "hone-share-address", "Gates each rewritten address");

namespace hone {
namespace {

constexpr unsigned maxDepth = 8;
/// The width of the offset in a machine instruction.
constexpr unsigned offsetBits = 24;

/// A sum of sign-extended values, each with a factor, modulo 2^64. The base pointer is one of them.
struct Address {
  std::map<Value *, uint64_t> terms;
  uint64_t constant = 0;
};

void addTerm(Address &address, Value *value, uint64_t factor, unsigned depth) {
  Value *left = nullptr;
  Value *right = nullptr;
  const APInt *number = nullptr;
  const unsigned width = value->getType()->getScalarSizeInBits();
  // Narrower arithmetic wraps in ordinary programs.
  const bool opens = depth < maxDepth && (width == 32 || width == 64);
  if (width <= 64 && match(value, m_APInt(number))) {
    address.constant += factor * number->getSExtValue();
  } else if (opens && match(value, m_SExtLike(m_Value(left)))) {
    addTerm(address, left, factor, depth + 1);
  } else if (opens && match(value, m_AddLike(m_Value(left), m_Value(right)))) {
    addTerm(address, left, factor, depth + 1);
    addTerm(address, right, factor, depth + 1);
  } else if (opens && match(value, m_Sub(m_Value(left), m_Value(right)))) {
    addTerm(address, left, factor, depth + 1);
    addTerm(address, right, -factor, depth + 1);
  } else if (opens && match(value, m_Mul(m_Value(left), m_APInt(number)))) {
    addTerm(address, left, factor * number->getSExtValue(), depth + 1);
  } else if (opens && match(value, m_Shl(m_Value(left), m_APInt(number))) && number->ult(width)) {
    addTerm(address, left, factor << number->getZExtValue(), depth + 1);
  } else {
    address.terms[value] += factor;
  }
}

Address decompose(Value *pointer, const DataLayout &layout) {
  Address address;
  const unsigned width = layout.getIndexTypeSizeInBits(pointer->getType());
  while (auto *step = dyn_cast<GEPOperator>(pointer)) {
    SmallMapVector<Value *, APInt, 4> indices;
    APInt constant(width, 0);
    if (!step->collectOffset(layout, width, indices, constant))
      break;
    address.constant += constant.getSExtValue();
    for (const auto &[index, scale] : indices)
      addTerm(address, index, scale.getSExtValue(), 0);
    pointer = step->getPointerOperand();
  }
  std::erase_if(address.terms, [](const auto &term) { return term.second == 0; });
  address.terms[pointer] = 1;
  return address;
}

struct Anchor {
  Instruction *access;
  uint64_t constant;
};

} // namespace

bool shareAddresses(Function &function, FunctionAnalysisManager &analyses) {
  DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  std::map<std::map<Value *, uint64_t>, SmallVector<Anchor, 1>> anchors;
  SmallVector<std::tuple<Instruction *, Instruction *, int64_t>> rewrites;
  for (DomTreeNode *node : depth_first(dominators.getRootNode()))
    for (Instruction &access : *node->getBlock()) {
      if (!isa<LoadInst, StoreInst>(access))
        continue;
      const Address address = decompose(getLoadStorePointerOperand(&access), function.getDataLayout());
      if (address.terms.size() == 1)
        continue;
      SmallVector<Anchor, 1> &earlier = anchors[address.terms];
      const auto anchor = find_if(earlier, [&](const Anchor &candidate) {
        return isInt<offsetBits>(address.constant - candidate.constant) &&
               dominators.dominates(candidate.access, &access);
      });
      if (anchor == earlier.end())
        earlier.push_back({&access, address.constant});
      else if (DebugCounter::shouldExecute(ShareCounter))
        rewrites.emplace_back(&access, anchor->access, address.constant - anchor->constant);
    }

  SmallVector<WeakTrackingVH> unused;
  for (const auto &[access, anchor, distance] : rewrites) {
    IRBuilder<> builder(access);
    Use &pointer = access->getOperandUse(isa<StoreInst>(access) ? StoreInst::getPointerOperandIndex()
                                                                : LoadInst::getPointerOperandIndex());
    unused.push_back(pointer.get());
    pointer.set(builder.CreateInBoundsPtrAdd(getLoadStorePointerOperand(anchor), builder.getInt64(distance)));
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
  return !rewrites.empty();
}

} // namespace hone
