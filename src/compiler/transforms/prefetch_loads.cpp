// Before:  do { tile[t] = a[k]; sync; compute; sync; } while (++k < n);
// After:   x = a[k];
//          do { if (k + 1 < n) y = a[k + 1]; tile[t] = x; sync; compute; sync; x = y; } while (++k < n);

#include "compiler/ir/tuning_facts.h"
#include "compiler/transforms/early_loads.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// The loads of one group for one trip, with their condition and addresses computed.
struct Fetch {
  /// It may be an outer loop's load, and be replaced.
  WeakTrackingVH condition;
  SmallVector<LoadInst *> loads;

  Fetch(const EarlyLoads::Group &group, Trip &trip, Value *runs) : condition(trip.passes(group.tests, runs)) {
    for (LoadInst *original : group.loads) {
      auto *load = cast<LoadInst>(original->clone());
      load->setOperand(0, trip.compute(original->getPointerOperand()));
      loads.push_back(load);
    }
  }

  /// Returns the loads' values, which are poison if the condition fails.
  SmallVector<Value *> insertBefore(Instruction *place) const {
    BasicBlock *skipped = place->getParent();
    Instruction *end = condition ? SplitBlockAndInsertIfThen(condition, place->getIterator(), false) : place;
    SmallVector<Value *> values;
    for (LoadInst *load : loads) {
      load->insertBefore(end->getIterator());
      values.push_back(load);
      if (!condition)
        continue;
      PHINode *merged = PHINode::Create(load->getType(), 2, "", place->getParent()->begin());
      merged->addIncoming(load, load->getParent());
      merged->addIncoming(PoisonValue::get(load->getType()), skipped);
      values.back() = merged;
    }
    return values;
  }
};

/// One loop's rewrite. All loops' addresses are computed before any block is split or any load replaced.
class Rewrite {
public:
  explicit Rewrite(const EarlyLoads &plan)
      : plan_(plan), entry_(plan.preheader->getTerminator()), start_(&*plan.header->getFirstNonPHIIt()),
        end_(plan.latch->getTerminator()) {
    Trip first(plan, entry_, [&](PHINode &phi) { return phi.getIncomingValueForBlock(plan.preheader); });
    Trip current(plan, start_, [](PHINode &phi) { return &phi; });
    Trip next(plan, start_,
              [&](PHINode &phi) { return current.compute(phi.getIncomingValueForBlock(plan.latch)); });
    Value *goesOn = current.passes(plan.goesOn, nullptr);
    for (const EarlyLoads::Group &group : plan.groups) {
      first_.emplace_back(group, first, nullptr);
      next_.emplace_back(group, next, goesOn);
    }
  }

  void replaceLoads() const {
    for (const auto [group, first, next] : zip_equal(plan_.groups, first_, next_)) {
      for (LoadInst *load : next.loads)
        load->setMetadata(ir::prefetchedName, MDNode::get(load->getContext(), {}));
      const SmallVector<Value *> before = first.insertBefore(entry_), ahead = next.insertBefore(start_);
      for (const auto [load, firstValue, nextValue] : zip_equal(group.loads, before, ahead)) {
        PHINode *value = PHINode::Create(load->getType(), 2, "", plan_.header->begin());
        value->addIncoming(firstValue, entry_->getParent());
        value->addIncoming(nextValue, end_->getParent());
        load->replaceAllUsesWith(value);
      }
    }
  }

private:
  const EarlyLoads &plan_;
  /// Unlike blocks, these stay what they are when blocks are split.
  Instruction *entry_, *start_, *end_;
  SmallVector<Fetch> first_, next_;
};

} // namespace

ir::Refusal prefetchLoads(Function &function, StringRef, FunctionAnalysisManager &analyses) {
  std::vector<EarlyLoads> plans;
  // Each word holds a register throughout the loop.
  if (ir::Refusal refusal = findEarlyLoads(function, {.leastTrips = 4, .maxWords = 32}, analyses, plans))
    return refusal;
  const std::vector<Rewrite> rewrites(plans.begin(), plans.end());
  for (const Rewrite &rewrite : rewrites)
    rewrite.replaceLoads();
  for (const EarlyLoads &plan : plans)
    for (const EarlyLoads::Group &group : plan.groups)
      for (LoadInst *load : group.loads)
        load->eraseFromParent();
  return {};
}

} // namespace hone::transforms
