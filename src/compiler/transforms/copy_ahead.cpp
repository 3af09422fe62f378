// Before:  for (k = 0; k < n; ++k) sum += f(a[k]);
// After:   for (k = 0; k < 7; ++k) start copying a[k] to ring[k];
//          for (k = 0; k < n; ++k) { start copying a[k + 7] to ring[(k + 7) % 8];  wait for all but 7;
//                                    sum += f(ring[k % 8]); }
//
// Each thread has a ring of its own in shared memory, so several trips' loads are in flight and hold no
// register.

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/architecture.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/transforms/block_code.h"
#include "compiler/transforms/early_loads.h"
#include "compiler/transforms/loop_counters.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// With fewer, registers do as well.
constexpr unsigned leastStages = 4, mostStages = 16;
/// For each thread. With this much in flight, a few warps fill a multiprocessor's link.
constexpr uint64_t enoughBytes = 1024;

uint64_t sizeOf(const LoadInst &load) { return load.getDataLayout().getTypeStoreSize(load.getType()); }

Intrinsic::ID copyFor(const LoadInst &load) {
  const uint64_t size =
      load.getAlign() < sizeOf(load) || load.getPointerAddressSpace() != ir::globalSpace ? 0 : sizeOf(load);
  return size == 4    ? Intrinsic::nvvm_cp_async_ca_shared_global_4
         : size == 8  ? Intrinsic::nvvm_cp_async_ca_shared_global_8
         : size == 16 ? Intrinsic::nvvm_cp_async_ca_shared_global_16
                      : Intrinsic::ID{Intrinsic::not_intrinsic};
}

/// One loop's ring. All loops' values are expanded before any block is split.
class Ring {
public:
  Ring(const EarlyLoads &plan, unsigned threads, ScalarEvolution &evolution)
      : plan_(plan), threads_(threads), entry_(plan.preheader->getTerminator()) {
    for (PHINode &phi : plan.header->phis())
      if (counterOf(&phi, *plan.loop, evolution))
        counters_.try_emplace(&phi, phi, *plan.loop, evolution);
    lastTrip_ = createLastTrip(evolution.getBackedgeTakenCount(plan.loop), *plan.loop, evolution);
    for (const EarlyLoads::Group &group : plan.groups)
      for (const LoadInst *load : group.loads) {
        places_[load] = pitch_;
        pitch_ += alignTo(sizeOf(*load) * threads, 16);
      }
  }

  /// 0 if too few would fit.
  unsigned stagesIn(uint64_t bytes) const {
    const uint64_t stages =
        bit_floor(std::min({bytes / pitch_, std::max<uint64_t>(enoughBytes * threads_ / pitch_, leastStages),
                            uint64_t{mostStages}}));
    return stages < leastStages ? 0 : stages;
  }

  void build(unsigned stages) {
    stages_ = stages;
    IRBuilder<> builder(entry_);
    ring_ = createSharedArray(*entry_->getModule(), pitch_ * stages);
    thread_ = ir::createFlatBlock(builder).first;
    const auto count = [&](unsigned value) { return ConstantInt::get(lastTrip_->getType(), value); };
    Instruction *end = plan_.latch->getTerminator();
    createFor(builder, count(0), count(stages - 1), count(1),
              [&](Value *trip) { startCopies(builder, trip); });

    builder.SetInsertPoint(plan_.header, plan_.header->getFirstNonPHIIt());
    PHINode *trip = builder.CreatePHI(lastTrip_->getType(), 2);
    trip->addIncoming(count(0), entry_->getParent());
    trip->addIncoming(IRBuilder<>(end).CreateNUWAdd(trip, count(1)), end->getParent());
    startCopies(builder, builder.CreateNUWAdd(trip, count(stages - 1)));
    builder.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_group, {builder.getInt32(stages - 1)});
    for (const EarlyLoads::Group &group : plan_.groups)
      for (LoadInst *load : group.loads) {
        builder.SetInsertPoint(load);
        load->replaceAllUsesWith(
            builder.CreateAlignedLoad(load->getType(), placeOf(builder, *load, trip), Align(sizeOf(*load))));
        load->eraseFromParent();
      }
  }

private:
  Value *placeOf(IRBuilderBase &builder, const LoadInst &load, Value *trip) const {
    const auto times = [&](Value *index, uint64_t bytes) {
      return builder.CreateNUWMul(index, builder.getInt32(bytes));
    };
    Value *stage = builder.CreateAnd(builder.CreateTrunc(trip, builder.getInt32Ty()), stages_ - 1);
    Value *own = builder.CreateInBoundsPtrAdd(
        ring_, builder.CreateNUWAdd(times(stage, pitch_), times(thread_, sizeOf(load))));
    return builder.CreateInBoundsPtrAdd(own, builder.getInt32(places_.lookup(&load)));
  }

  void startCopies(IRBuilderBase &builder, Value *number) const {
    Instruction *place = &*builder.GetInsertPoint();
    Trip trip(plan_, place, [&](PHINode &phi) {
      IRBuilder<> before(place);
      return counters_.at(&phi).at(before, number, /*isMade=*/false);
    });
    Value *comes = builder.CreateICmpULE(number, lastTrip_);
    // All is computed before a block is split, which would take instructions out of the loop's blocks.
    DenseMap<const LoadInst *, Value *> addresses;
    SmallVector<Value *> conditions;
    for (const EarlyLoads::Group &group : plan_.groups) {
      conditions.push_back(trip.passes(group.tests, comes));
      for (LoadInst *load : group.loads)
        addresses[load] = trip.compute(load->getPointerOperand());
    }
    for (const auto [group, condition] : zip_equal(plan_.groups, conditions)) {
      createIf(builder, condition, [&] {
        for (const LoadInst *load : group.loads) {
          LoadInst *copy = builder.CreateAlignedLoad(load->getType(), addresses.at(load), load->getAlign());
          copy->copyMetadata(*load, {LLVMContext::MD_invariant_load});
          ir::attachStages(*copy, stages_);
          builder.CreateAlignedStore(copy, placeOf(builder, *load, number), Align(sizeOf(*load)));
        }
      });
    }
    builder.CreateIntrinsic(Intrinsic::nvvm_cp_async_commit_group, {});
  }

  const EarlyLoads &plan_;
  const unsigned threads_;
  Instruction *entry_;
  DenseMap<const PHINode *, Counter> counters_;
  WeakTrackingVH lastTrip_;
  /// In bytes, within a stage and from one to the next.
  DenseMap<const LoadInst *, uint64_t> places_;
  uint64_t pitch_ = 0;
  unsigned stages_ = 0;
  Value *ring_ = nullptr, *thread_ = nullptr;
};

} // namespace

ir::Refusal copyAhead(Function &kernel, StringRef, FunctionAnalysisManager &analyses) {
  constexpr unsigned firstWithCopies = 80;
  if (ir::architectureOf(kernel) < firstWithCopies)
    return protocol::Remark{"asynchronous copies came with sm_80", "", "compile with -arch=sm_80 or later"};
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
  std::vector<EarlyLoads> plans;
  if (ir::Refusal refusal = findEarlyLoads(
          kernel,
          {.knowsPhi = [&](const Loop &loop,
                           PHINode &phi) { return counterOf(&phi, loop, evolution) != nullptr; },
           .takes = [](LoadInst &load) { return copyFor(load) != Intrinsic::not_intrinsic; },
           .leastTrips = 2 * leastStages,
           .maxWords = 64},
          analyses, plans))
    return refusal;
  const unsigned threads = product_of(fixBlock(kernel));
  std::vector<Ring> rings;
  for (const EarlyLoads &plan : plans)
    // An inner loop's waits would be for an outer one's copies too.
    if (isKnownBefore(evolution.getBackedgeTakenCount(plan.loop), *plan.loop, evolution) &&
        none_of(plans,
                [&](const EarlyLoads &other) { return &other != &plan && plan.loop->contains(other.loop); }))
      rings.emplace_back(plan, threads, evolution);
  ir::Refusal refusal = protocol::Remark{"no counted loop's loads fit into the shared memory that is left",
                                         "", "launch smaller blocks"};
  const uint64_t share = freeSharedBytes(kernel) / std::max<size_t>(rings.size(), 1);
  for (Ring &ring : rings)
    if (const unsigned stages = ring.stagesIn(share)) {
      ring.build(stages);
      refusal = std::nullopt;
    }
  return refusal;
}

/// Until here, a copy is a load and a store, whose addresses the analyses can see.
bool startCopiesAsynchronously(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    auto *load = store ? dyn_cast<LoadInst>(store->getValueOperand()) : nullptr;
    if (!load || !ir::attachedStages(*load) || store->getPointerAddressSpace() != ir::sharedSpace)
      continue;
    IRBuilder<>(store).CreateIntrinsic(copyFor(*load),
                                       {store->getPointerOperand(), load->getPointerOperand()});
    store->eraseFromParent();
    if (load->use_empty())
      load->eraseFromParent();
    changed = true;
  }
  return changed;
}

} // namespace hone::transforms
