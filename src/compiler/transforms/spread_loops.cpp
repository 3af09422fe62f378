// Before:  for (j = 0; j < n; ++j) sum += f(row[j]);
// After:   for (j = 0; j < n; j += 8) {                       spread8: eight lanes work for each thread
//            buffer[lane] = f(row[j + lane]);  __syncwarp(group);
//            for (k = 0; k < 8; ++k) sum += buffer[k];
//          }
//
// The lanes of a group run all other code alike, so each has the thread's values, and the first makes its
// stores. What goes from trip to trip stays in its order, so no floating-point result changes.

#include "compiler/analysis/cost.h"
#include "compiler/analysis/independence.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/tuning_facts.h"
#include "compiler/schedule/schedule.h"
#include "compiler/transforms/block_code.h"
#include "compiler/transforms/loop_counters.h"
#include "compiler/transforms/spread_plan.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using schedule::warpSize;
/// A warp for each of a multiprocessor's schedulers.
constexpr unsigned threadsOfBlock = 128;
/// On a write that only the first lane of a group makes, and on one that the lanes must also wait around.
constexpr StringLiteral onceName = "hone.once", syncedName = "hone.synced";

/// The lanes that work for one of the program's threads. threadIdx.x counts them, and threadIdx.y the groups.
struct Group {
  unsigned lanes, groupsOfBlock;
  Value *lane = nullptr, *number = nullptr, *mask = nullptr;
};

/// Cuts each of the program's blocks into several, and computes its indices from theirs.
Group mapThreads(Function &kernel, unsigned lanes) {
  using Source = protocol::Place::Source;
  const std::array<unsigned, 3> block = fixBlock(kernel);
  const unsigned threads = product_of(block);
  Group group{lanes, std::min(threadsOfBlock / lanes, threads)};
  const unsigned parts = divideCeil(threads, group.groupsOfBlock);
  const auto reads = to_vector(make_filter_range(make_pointer_range(instructions(kernel)), ir::shapeReadOf));
  uint64_t blocks = INT32_MAX;
  for (Instruction *read : reads)
    if (const auto range = cast<CallInst>(read)->getRange();
        range && cast<CallInst>(read)->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_ctaid_x)
      blocks = std::min(blocks, range->getUnsignedMax().getZExtValue() + 1);

  IRBuilder<> builder(&*kernel.front().getFirstNonPHIOrDbgOrAlloca());
  const auto number = [&](uint64_t value) { return builder.getInt32(value); };
  group.lane = readIndex(builder, {Source::Block, 0}, lanes);
  group.number = readIndex(builder, {Source::Block, 1}, group.groupsOfBlock);
  group.mask = builder.CreateShl(
      number(maskTrailingOnes<uint32_t>(lanes)),
      builder.CreateURem(builder.CreateNUWMul(group.number, number(lanes)), number(warpSize)));
  Value *part = readIndex(builder, {Source::Grid, 0}, blocks * parts);
  Value *flat = builder.CreateNUWAdd(
      builder.CreateNUWMul(builder.CreateURem(part, number(parts)), number(group.groupsOfBlock)),
      group.number);
  for (Instruction *read : reads) {
    const auto [place, isIndex] = *ir::shapeReadOf(read);
    const unsigned below = product_of(ArrayRef(block).take_front(place.index));
    if (place.source == Source::Block)
      read->replaceAllUsesWith(
          isIndex ? builder.CreateURem(builder.CreateUDiv(flat, number(below)), number(block[place.index]))
                  : number(block[place.index]));
    else if (place.index == 0)
      read->replaceAllUsesWith(builder.CreateUDiv(
          isIndex ? part : builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}),
          number(parts)));
  }
  if (threads % group.groupsOfBlock != 0)
    ReplaceInstWithInst(SplitBlockAndInsertIfThen(builder.CreateICmpUGE(flat, number(threads)),
                                                  builder.GetInsertPoint(), /*Unreachable=*/true),
                        ReturnInst::Create(kernel.getContext()));

  protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  shape.block = {lanes, group.groupsOfBlock, 1};
  shape.grid[0] = shape.grid[0] * parts;
  ir::setLaunchShape(kernel, shape);
  ir::dropLaunchBounds(kernel);
  return group;
}

/// Where a group's lanes leave the values that they hand over: an array for each value, with a place for each
/// trip of a round.
struct BufferLayout {
  BufferLayout(const SpreadPlan &plan, unsigned lanes) {
    for (const Instruction *value : plan.handedOver) {
      starts.push_back(pitch);
      pitch +=
          alignTo(value->getDataLayout().getTypeAllocSize(storedType(*value)) * lanes * plan.tripsPerLane,
                  widestAccess);
    }
    // The groups of a warp read the same trip at once, and each does so in other banks.
    if (pitch > 0)
      pitch = alignTo(pitch, rowOfBanks, widestAccess);
  }

  static Type *storedType(const Value &value) {
    return value.getType()->isIntegerTy(1) ? Type::getInt8Ty(value.getContext()) : value.getType();
  }

  SmallVector<unsigned> starts;
  unsigned pitch = 0;
};

/// Builds the rounds that take one loop's place.
class Rounds {
public:
  Rounds(Loop &loop, const SpreadPlan &plan, const Group &group, FunctionAnalysisManager &analyses)
      : loop_(loop), plan_(plan), group_(group), kernel_(*loop.getHeader()->getParent()),
        postDominators_(analyses.getResult<PostDominatorTreeAnalysis>(kernel_)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(kernel_)), layout_(plan, group.lanes),
        preheader_(loop.getLoopPreheader()), builder_(preheader_->getTerminator()) {}

  /// Leaves the loop unreachable.
  void build() && {
    const unsigned expected = analysis::expectedTrips(loop_, evolution_, analysis::GuessedTrips::Long);
    Value *trips = prepare();
    BasicBlock *start = BasicBlock::Create(kernel_.getContext(), "", &kernel_, loop_.getHeader());
    builder_.SetInsertPoint(new UnreachableInst(kernel_.getContext(), start));
    const unsigned round = group_.lanes * plan_.tripsPerLane;
    Value *whole = builder_.CreateAnd(trips, -static_cast<int64_t>(round) & countType_->getBitMask());
    createWarpSync(builder_, group_.mask);
    ir::attachCount(*createFor(builder_, count(0), whole, count(round),
                               [&](Value *first) { createRound(first, plan_.tripsPerLane, nullptr); }),
                    ir::tripsName, std::max(expected / round, 1U));
    ir::attachCount(*createFor(builder_, whole, trips, count(group_.lanes),
                               [&](Value *first) { createRound(first, 1, trips); }),
                    ir::tripsName, 1);
    if (!plan_.mayEndEarly)
      leave();
    preheader_->getTerminator()->setSuccessor(0, start);
    loop_.getHeader()->removePredecessor(preheader_, /*KeepOneInputPHIs=*/true);
  }

private:
  Value *count(uint64_t value) const { return ConstantInt::get(countType_, value); }

  /// Computes in the preheader what all rounds need, and returns the most trips.
  Value *prepare() {
    for (PHINode *phi : plan_.counters)
      counters_.try_emplace(phi, *phi, loop_, evolution_);
    Value *last = createLastTrip(plan_.lastTrip, loop_, evolution_);
    countType_ = cast<IntegerType>(last->getType());
    for (PHINode &phi : loop_.getHeader()->phis()) {
      const auto *reduction = plan_.reductions.find(&phi);
      if (reduction != plan_.reductions.end() || plan_.inOrder.contains(&phi))
        builder_.CreateStore(reduction != plan_.reductions.end() ? reduction->second.identity()
                                                                 : startOf(phi),
                             slots_[&phi] = createSlot(kernel_, phi.getType()));
    }
    if (!plan_.mayEndEarly)
      for (PHINode &phi : loop_.getExitBlock()->phis())
        if (!loop_.isLoopInvariant(phi.getIncomingValue(0)) && !reductionBehind(phi))
          results_[&phi] = createSlot(kernel_, phi.getType());
    if (layout_.pitch > 0)
      buffer_ = builder_.CreateInBoundsPtrAdd(
          createSharedArray(*kernel_.getParent(), uint64_t{layout_.pitch} * group_.groupsOfBlock),
          builder_.CreateNUWMul(group_.number, builder_.getInt32(layout_.pitch)));
    return builder_.CreateNUWAdd(last, count(1));
  }

  Value *startOf(PHINode &phi) const { return phi.getIncomingValueForBlock(preheader_); }
  Value *nextOf(PHINode &phi) const { return phi.getIncomingValueForBlock(loop_.getLoopLatch()); }

  /// The header's phi whose result the exit's phi is, if that is a reduction.
  PHINode *reductionBehind(PHINode &result) const {
    for (PHINode *phi : plan_.reductions.keys())
      if (nextOf(*phi) == result.getIncomingValue(0))
        return phi;
    return nullptr;
  }

  /// `end` is given where the round may be short.
  void createRound(Value *first, unsigned tripsPerLane, Value *end) {
    if (buffer_)
      createWarpSync(builder_, group_.mask);
    Value *own = builder_.CreateNUWMul(builder_.CreateZExt(group_.lane, countType_), count(tripsPerLane));
    for (unsigned turn = 0; turn < tripsPerLane; ++turn) {
      Value *place = builder_.CreateNUWAdd(own, count(turn));
      Value *trip = builder_.CreateNUWAdd(first, place);
      if (end)
        createIf(builder_, builder_.CreateICmpULT(trip, end), [&] { createApart(trip, place); });
      else
        createApart(trip, place);
    }
    if (buffer_)
      createWarpSync(builder_, group_.mask);
    if (plan_.inOrder.empty() && results_.empty())
      return;
    Value *size = count(uint64_t{group_.lanes} * tripsPerLane);
    if (end)
      size = builder_.CreateBinaryIntrinsic(Intrinsic::umin, size, builder_.CreateNUWSub(end, first));
    createFor(builder_, count(0), size, count(1),
              [&](Value *place) { createInOrder(builder_.CreateNUWAdd(first, place), place); });
  }

  Value *addressOf(size_t handed, Value *place) {
    return builder_.CreateInBoundsGEP(
        BufferLayout::storedType(*plan_.handedOver[handed]),
        builder_.CreateInBoundsPtrAdd(buffer_, builder_.getInt32(layout_.starts[handed])), place);
  }

  /// Puts one trip of the slice before the builder. Returns its blocks.
  SmallVector<BasicBlock *> createTrip(const LoopSlice &slice, Value *trip, ValueToValueMapTy &copies) {
    for (PHINode *phi : plan_.counters)
      copies[phi] = counters_.at(phi).at(builder_, trip, !plan_.mayEndEarly);
    const auto carried =
        to_vector(make_filter_range(slots_.keys(), [&](PHINode *phi) { return slice.contains(phi); }));
    for (PHINode *phi : carried)
      copies[phi] = builder_.CreateLoad(phi->getType(), slots_[phi]);
    BasicBlock *before = builder_.GetInsertBlock();
    BasicBlock *after = before->splitBasicBlock(builder_.GetInsertPoint());
    const SmallVector<BasicBlock *> blocks = copySlice(loop_, slice, postDominators_, *after, copies);
    Instruction *latch = cast<BasicBlock>(copies[loop_.getLoopLatch()])->getTerminator();
    latch->replaceSuccessorWith(blocks.front(), after);
    latch->setMetadata(LLVMContext::MD_loop, nullptr);
    before->getTerminator()->setSuccessor(0, blocks.front());
    builder_.SetInsertPoint(&after->front());
    for (PHINode *phi : carried)
      builder_.CreateStore(copyOf(nextOf(*phi), copies), slots_[phi]);
    return blocks;
  }

  static Value *copyOf(Value *value, const ValueToValueMapTy &copies) {
    Value *copy = copies.lookup(value);
    return copy ? copy : value;
  }

  void createApart(Value *trip, Value *place) {
    SmallVector<Value *> addresses;
    for (size_t handed = 0; handed < plan_.handedOver.size(); ++handed)
      addresses.push_back(addressOf(handed, place));
    ValueToValueMapTy copies;
    const SmallVector<BasicBlock *> blocks = createTrip(plan_.apart, trip, copies);
    SmallVector<BasicBlock *> exits;
    loop_.getUniqueExitBlocks(exits);
    for (BasicBlock *block : blocks)
      for (BasicBlock *exit : exits)
        block->getTerminator()->replaceSuccessorWith(exit, builder_.GetInsertBlock());
    for (Instruction *original : plan_.apart) {
      auto *copy = cast<Instruction>(copies[original]);
      copy->setMetadata(onceName, nullptr);
      // A lane's part of a sum has another range than the whole, and a trip that never comes has any values.
      if (plan_.mayEndEarly || plan_.accumulating.contains(original)) {
        copy->dropPoisonGeneratingAnnotations();
        copy->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_invariant_load});
      }
      if (plan_.mayEndEarly && isa<LoadInst>(original))
        confine(*cast<LoadInst>(copy), *bufferOf(*cast<LoadInst>(original)));
    }
    for (const auto [value, address] : zip_equal(plan_.handedOver, addresses)) {
      auto *copy = cast<Instruction>(copies[value]);
      IRBuilder<> builder(&**copy->getInsertionPointAfterDef());
      builder.CreateStore(builder.CreateZExtOrBitCast(copy, BufferLayout::storedType(*value)), address);
    }
  }

  /// A trip that never comes may have any address. One outside the buffer's extent is moved into it.
  void confine(LoadInst &load, const BoundedBuffer &buffer) {
    Module &module = *kernel_.getParent();
    const uint64_t size = load.getDataLayout().getTypeStoreSize(load.getType()),
                   alignment = std::min(load.getAlign().value(), bit_ceil(size));
    using protocol::Formula;
    const uint64_t begin = alignTo(buffer.begin, alignment);
    ir::addPrecondition(module, {isAtMost(buffer.end, Formula(Formula::Kind::BytesLeft, buffer.place)),
                                 "the bound of a search lies outside its allocation"});
    ir::addPrecondition(module, {isAtMost(begin + size, buffer.end), "the buffer of a search is empty"});
    ir::addPrecondition(module, {isEqual(Formula(Formula::Kind::Value, buffer.place) % alignment, 0),
                                 "the buffer of a search is not aligned"});
    IRBuilder<> builder(&load);
    Value *start = builder.CreatePtrAdd(recompute(builder, buffer.pointer), builder.getInt64(begin));
    Value *offset = builder.CreateBinaryIntrinsic(
        Intrinsic::umin, builder.CreateFreeze(createDistance(builder, start, load.getPointerOperand())),
        createArgument(builder, buffer.end - (begin + size), builder.getInt64Ty()));
    load.setOperand(0, builder.CreatePtrAdd(start, builder.CreateAnd(offset, -alignment)));
    load.setAlignment(Align(alignment));
  }

  void createInOrder(Value *trip, Value *place) {
    ValueToValueMapTy copies;
    for (const auto [handed, value] : enumerate(plan_.handedOver))
      copies[value] = builder_.CreateTruncOrBitCast(
          builder_.CreateLoad(BufferLayout::storedType(*value), addressOf(handed, place)), value->getType());
    createTrip(plan_.inOrder, trip, copies);
    for (const auto &[phi, slot] : results_)
      builder_.CreateStore(copyOf(phi->getIncomingValue(0), copies), slot);
    SmallVector<Loop::Edge> edges;
    if (plan_.mayEndEarly)
      loop_.getExitEdges(edges);
    for (const auto &[from, exit] : edges)
      for (PHINode &phi : exit->phis())
        phi.addIncoming(copyOf(phi.getIncomingValueForBlock(from), copies), cast<BasicBlock>(copies[from]));
  }

  void leave() {
    createWarpSync(builder_, group_.mask);
    BasicBlock *exit = loop_.getExitBlock();
    for (PHINode &phi : exit->phis()) {
      Value *value = phi.getIncomingValue(0);
      if (PHINode *sum = reductionBehind(phi)) {
        const Reduction &reduction = plan_.reductions.find(sum)->second;
        Value *part = builder_.CreateLoad(sum->getType(), slots_[sum]);
        value = reduction.combine(builder_, startOf(*sum),
                                  reduction.combineLanes(builder_, part, group_.lanes, group_.mask));
      } else if (AllocaInst *slot = results_.lookup(&phi)) {
        value = builder_.CreateLoad(phi.getType(), slot);
      }
      phi.addIncoming(value, builder_.GetInsertBlock());
    }
    ReplaceInstWithInst(&*builder_.GetInsertPoint(), BranchInst::Create(exit));
  }

  Loop &loop_;
  const SpreadPlan &plan_;
  const Group &group_;
  Function &kernel_;
  const PostDominatorTree &postDominators_;
  ScalarEvolution &evolution_;
  const BufferLayout layout_;
  BasicBlock *preheader_;
  IRBuilder<> builder_;
  IntegerType *countType_ = nullptr;
  Value *buffer_ = nullptr;
  DenseMap<const PHINode *, Counter> counters_;
  /// For the header's phis that are no counters, and for the exit's.
  MapVector<PHINode *, AllocaInst *> slots_, results_;
};

/// The scopes that an inlined function has declared in a loop hold only within one trip.
void dropScopesOfTrips(const LoopInfo &loops) {
  for (const Loop *loop : loops) {
    bool declares = false;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &instruction : make_early_inc_range(*block))
        if (isa<NoAliasScopeDeclInst>(instruction)) {
          instruction.eraseFromParent();
          declares = true;
        }
    for (BasicBlock *block : loop->getBlocks().take_front(declares ? loop->getNumBlocks() : 0))
      for (Instruction &instruction : *block)
        instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
  }
}

/// Marks the writes that the lanes of a group must not all make.
ir::Refusal markWrites(Function &kernel, FunctionAnalysisManager &analyses) {
  const auto &accesses = analysis::get<analysis::KernelMemory>(kernel, analyses).accesses;
  MDNode *mark = MDNode::get(kernel.getContext(), {});
  for (const analysis::MemoryAccess &write : accesses) {
    if (!write.writes || isOutOfReach(write))
      continue;
    if (analysis::mayBeIn(write, ir::localSpace))
      return ir::refuse(*write.instruction, "a pointer that it writes through may lead to a local variable",
                        "pass each buffer as a parameter, and index it");
    write.instruction->setMetadata(onceName, mark);
    if (any_of(accesses, [&](const analysis::MemoryAccess &read) {
          return !read.writes && !read.instruction->hasMetadata(LLVMContext::MD_invariant_load) &&
                 mayConflict(*write.instruction, *read.instruction, analyses.getResult<AAManager>(kernel));
        }))
      write.instruction->setMetadata(syncedName, mark);
  }
  return {};
}

void guardWrites(Function &kernel, const Group &group) {
  for (Instruction *write : to_vector(make_pointer_range(instructions(kernel)))) {
    const bool isOnce = write->hasMetadata(onceName), isSynced = write->hasMetadata(syncedName);
    write->setMetadata(onceName, nullptr);
    write->setMetadata(syncedName, nullptr);
    if (!isOnce)
      continue;
    IRBuilder<> builder(write->getNextNode());
    if (isSynced)
      createWarpSync(builder, group.mask);
    createIf(builder, builder.CreateIsNull(group.lane), [&] { write->moveBefore(builder.GetInsertPoint()); });
    if (isSynced)
      createWarpSync(builder, group.mask);
  }
}

} // namespace

/// The parameter is the number of lanes for each thread.
ir::Refusal spreadLoops(Function &kernel, StringRef parameter, FunctionAnalysisManager &analyses) {
  const unsigned lanes = std::stoul(parameter.str());
  const auto &relations = analysis::get<analysis::ThreadRelations>(kernel, analyses);
  for (const analysis::Obstacle &obstacle :
       {relations.againstMovingBlocks(), relations.againstChangingLanes()})
    if (obstacle)
      return obstacle;
  // The lanes of a group must have the same values.
  if (const Instruction *read = analysis::findPlaceOrTimeRead(kernel))
    return ir::refuse(*read, "it reads the clock", "time it with events");
  if (analyses.getResult<LoopAnalysis>(kernel).empty())
    return protocol::Remark{"it has no loop", "", "leave it out"};
  if (ir::Refusal refusal = analysis::requireNoConflicts(kernel, analyses))
    return refusal;
  dropScopesOfTrips(analyses.getResult<LoopAnalysis>(kernel));
  analysis::invalidate(kernel, analyses);
  if (ir::Refusal refusal = markWrites(kernel, analyses))
    return refusal;

  // Of a nest, the outermost loop that gains is spread.
  ir::Refusal refusal;
  SmallVector<Loop *> chosen;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(kernel).getLoopsInPreorder())
    if (chosen.empty() || !chosen.back()->contains(loop))
      if (refusal = planSpreading(*loop, lanes, analyses).refusal; !refusal)
        chosen.push_back(loop);
  if (chosen.empty())
    return refusal;
  ir::attachTransformedLine(*kernel.getParent(),
                            ir::lineOf(*chosen.front()->getLoopLatch()->getTerminator()));

  const auto headers = to_vector(map_range(chosen, std::mem_fn(&Loop::getHeader)));
  const Group group = mapThreads(kernel, lanes);
  for (const BasicBlock *header : headers) {
    analysis::invalidate(kernel, analyses);
    Loop &loop = *analyses.getResult<LoopAnalysis>(kernel).getLoopFor(header);
    const SpreadPlan plan = planSpreading(loop, lanes, analyses);
    if (plan.refusal ||
        uint64_t{BufferLayout(plan, lanes).pitch} * group.groupsOfBlock > freeSharedBytes(kernel))
      continue;
    Rounds(loop, plan, group, analyses).build();
    EliminateUnreachableBlocks(kernel, nullptr, /*KeepOneInputPHIs=*/true);
  }
  guardWrites(kernel, group);
  return {};
}

} // namespace hone::transforms
