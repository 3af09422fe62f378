// Before:  __shared__ float tile[32][32];   tile[threadIdx.x][k]          32 lanes in one bank
// After:   __shared__ float tile[32][33];   tile[threadIdx.x][k]          each in its own
//
// An array gets a gap after each row if all its accesses are known, and their lanes then meet in fewer banks.

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/remarks.h"
#include "compiler/schedule/shapes.h"
#include "compiler/transforms/block_code.h"
#include "model/access_pattern.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionDivision.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cmath>
#include <set>

using namespace llvm;

namespace hone::transforms {
namespace {

using analysis::AffineAccess, analysis::Variable;
using schedule::warpSize;

struct Layout {
  /// In bytes.
  uint64_t row = rowOfBanks, gap = 0;

  uint64_t placeOf(uint64_t offset) const { return offset + offset / row * gap; }
};

struct Access {
  Instruction *instruction;
  uint64_t size;
  double runs;
  /// For the lanes of the first warp, in the first trips.
  SmallVector<uint64_t, warpSize> offsets;
};

unsigned pointerOperandOf(const Instruction &access) { return isa<StoreInst>(access); }

/// The loads, stores and atomics of the array. Nothing if its address has any other use.
std::optional<SmallVector<Instruction *>> accessesOf(GlobalVariable &array, const Function &kernel) {
  SmallVector<Instruction *> accesses;
  SmallSetVector<Value *, 16> pointers;
  pointers.insert(&array);
  for (size_t next = 0; next < pointers.size(); ++next)
    for (const Use &use : pointers[next]->uses()) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      if (!user || user->getFunction() != &kernel)
        return std::nullopt;
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user) &&
          getUnderlyingObjectAggressive(user) == &array)
        pointers.insert(user);
      else if (isa<LoadInst, StoreInst, AtomicRMWInst>(user) && use.getOperandNo() == pointerOperandOf(*user))
        accesses.push_back(user);
      else if (!isa<ICmpInst>(user))
        return std::nullopt;
    }
  return accesses;
}

class Padder {
public:
  Padder(Function &kernel, uint64_t leastGap, FunctionAnalysisManager &analyses)
      : leastGap_(leastGap), all_(analysis::get<analysis::AffineAccesses>(kernel, analyses)),
        loops_(analyses.getResult<LoopAnalysis>(kernel)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(kernel)), block_(typicalBlock(kernel)) {}

  /// Without a gap if none would gain.
  Layout choose(ArrayRef<Instruction *> instructions) const {
    std::vector<Access> accesses;
    uint64_t gap = leastGap_;
    std::set<uint64_t> rows = {rowOfBanks};
    for (const AffineAccess &affine : all_.accesses) {
      Instruction *instruction = affine.access.instruction;
      const uint64_t size = affine.access.size;
      if (!is_contained(instructions, instruction))
        continue;
      // An access must not lie across a gap.
      if (!isPowerOf2_64(size) || size > widestAccess ||
          (!isa<AtomicRMWInst>(instruction) && getLoadStoreAlignment(instruction) < size))
        return {};
      gap = std::max(gap, size);
      const Access &access =
          accesses.emplace_back(Access{instruction, size,
                                       analysis::expectedRuns(*instruction->getParent(), loops_, evolution_,
                                                              analysis::GuessedTrips::Typical),
                                       offsetsOf(affine)});
      for (const auto [first, second] : zip(access.offsets, drop_begin(access.offsets)))
        if (second > first && (second - first) % (uint64_t{2} * widestAccess) == 0)
          rows.insert(second - first);
    }
    constexpr double noticeable = 0.8;
    Layout best;
    double least = noticeable * roundsOf(accesses, best);
    for (const uint64_t row : reverse(rows))
      if (const double rounds = roundsOf(accesses, {row, gap}); rounds < least) {
        least = rounds;
        best = {row, gap};
      }
    return best;
  }

  /// The number of the row that the access is in.
  Value *createRow(Instruction &access, GlobalVariable &array, const Layout &layout) const {
    Value *pointer = access.getOperand(pointerOperandOf(access));
    IRBuilder<> builder(&access);
    const SCEV *address = evolution_.getSCEV(pointer);
    const auto *base = dyn_cast<SCEVUnknown>(evolution_.getPointerBase(address));
    if (base && base->getValue()->stripPointerCasts() == &array) {
      // Where the index has a row and a column, no division is left.
      const SCEV *offset = evolution_.removePointerBase(address), *rows = nullptr, *rest = nullptr;
      const SCEV *row = evolution_.getConstant(offset->getType(), layout.row);
      SCEVDivision::divide(evolution_, offset, row, &rows, &rest);
      SCEVExpander expander(evolution_, "");
      if (evolution_.getUnsignedRangeMax(rest).ult(layout.row) &&
          evolution_.getAddExpr(evolution_.getMulExpr(rows, row), rest) == offset &&
          expander.isSafeToExpandAt(rows, &access))
        return builder.CreateTrunc(expander.expandCodeFor(rows, nullptr, &access), builder.getInt32Ty());
    }
    Value *offset = createDistance(builder, &array, pointer);
    return builder.CreateUDiv(builder.CreateTrunc(offset, builder.getInt32Ty()),
                              builder.getInt32(layout.row));
  }

private:
  SmallVector<uint64_t, warpSize> offsetsOf(const AffineAccess &affine) const {
    SmallVector<uint64_t, warpSize> offsets;
    for (uint64_t lane = 0; lane < std::min<uint64_t>(warpSize, product_of(block_)); ++lane) {
      const std::array indices = {lane % block_[0], lane / block_[0] % block_[1],
                                  lane / block_[0] / block_[1]};
      const double offset = all_.variables.evaluate(affine.offset, [&](const Variable &variable) {
        return variable.kind == Variable::Kind::Index && variable.number < indices.size()
                   ? static_cast<double>(indices[variable.number])
                   : 0;
      });
      offsets.push_back(static_cast<uint32_t>(static_cast<int64_t>(std::fmod(offset, 0x1p32))));
    }
    return offsets;
  }

  static double roundsOf(ArrayRef<Access> accesses, const Layout &layout) {
    double rounds = 0;
    for (const Access &access : accesses) {
      auto places =
          to_vector(map_range(access.offsets, [&](uint64_t offset) { return layout.placeOf(offset); }));
      rounds += access.runs * model::bankRounds({places, static_cast<unsigned>(access.size)});
    }
    return rounds;
  }

  const uint64_t leastGap_;
  const analysis::AffineAccesses &all_;
  const LoopInfo &loops_;
  ScalarEvolution &evolution_;
  const std::array<unsigned, 3> block_;
};

/// Makes room for the gaps, if there is any.
bool enlarge(GlobalVariable &array, const Layout &layout, Function &kernel) {
  Module &module = *kernel.getParent();
  protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  const uint64_t bytes = array.isDeclaration()
                             ? ir::attachedLaunch(module).evaluate(shape.sharedBytes).value_or(0)
                             : module.getDataLayout().getTypeAllocSize(array.getValueType());
  if (layout.placeOf(bytes) - bytes > freeSharedBytes(kernel))
    return false;
  array.setAlignment(std::max(array.getAlign().valueOrOne(), Align(widestAccess)));
  if (array.isDeclaration()) {
    ir::addPrecondition(module, {isAtMost(shape.sharedBytes, bytes), "it was made for less shared memory"});
    shape.sharedBytes = layout.placeOf(bytes);
    ir::setLaunchShape(kernel, shape);
  } else {
    array.replaceInitializer(
        UndefValue::get(ArrayType::get(Type::getInt8Ty(module.getContext()), layout.placeOf(bytes))));
  }
  return true;
}

} // namespace

/// The parameter is the least gap, in bytes. One of 16 keeps wide accesses along a row.
ir::Refusal padShared(Function &kernel, StringRef parameter, FunctionAnalysisManager &analyses) {
  const SmallVector<GlobalVariable *> arrays = schedule::sharedVariablesOf(*kernel.getParent());
  ir::Refusal refusal =
      protocol::Remark{"no gap would take conflicts out of its shared memory", "", "leave it out"};
  convertUsersOfConstantsToInstructions(to_vector_of<Constant *>(arrays), &kernel);
  for (GlobalVariable *array : arrays) {
    array->removeDeadConstantUsers();
    const auto accesses = accessesOf(*array, kernel);
    // All dynamic arrays have one address.
    if (!accesses ||
        (array->isDeclaration() && count_if(arrays, std::mem_fn(&GlobalVariable::isDeclaration)) > 1))
      continue;
    analysis::invalidate(kernel, analyses);
    const Padder padder(kernel, std::stoul(parameter.str()), analyses);
    const Layout layout = padder.choose(*accesses);
    if (layout.gap == 0 || !enlarge(*array, layout, kernel))
      continue;
    for (Instruction *access : *accesses) {
      Value *row = padder.createRow(*access, *array, layout);
      IRBuilder<> builder(access);
      Use &pointer = access->getOperandUse(pointerOperandOf(*access));
      pointer.set(builder.CreatePtrAdd(pointer, builder.CreateMul(row, builder.getInt32(layout.gap))));
      if (!isa<AtomicRMWInst>(access))
        setLoadStoreAlignment(access, commonAlignment(getLoadStoreAlignment(access), layout.gap));
    }
    refusal = std::nullopt;
  }
  return refusal;
}

} // namespace hone::transforms
