#include "compiler/tables/input_window.h"

#include "compiler/ir/launch_plan.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/table_facts.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include <map>

using namespace llvm;

namespace hone::tables {
namespace {

/// Each takes one of the plan's arguments.
constexpr size_t maxWindows = 4;
/// Each word takes a register. Bytes further on are loaded when they are reached.
constexpr int64_t maxBytes = 64;
constexpr size_t leastLoads = 6;

/// `pointer + scale * index`, where only the index's step differs from one load to the next.
struct Origin {
  Value *pointer = nullptr;
  Stepped index;
  int64_t scale = 0;

  auto operator<=>(const Origin &) const = default;
};

struct Access {
  LoadInst *load;
  int64_t step = 0;
  int64_t constant = 0;
};

std::optional<std::pair<Origin, Access>> describe(LoadInst &load, const SearchRegion &region) {
  Origin origin{.pointer = load.getPointerOperand()};
  Access access{&load};
  while (!region.isGiven(origin.pointer)) {
    auto *step = dyn_cast<GetElementPtrInst>(origin.pointer);
    SmallMapVector<Value *, APInt, 4> terms;
    APInt constant(64, 0);
    if (!step || load.getDataLayout().getIndexTypeSizeInBits(step->getType()) != 64 ||
        !step->collectOffset(load.getDataLayout(), 64, terms, constant) || !constant.isSignedIntN(32))
      return std::nullopt;
    access.constant += constant.getSExtValue();
    for (const auto &[index, scale] : terms) {
      if (origin.scale || !index->getType()->isIntegerTy(64) || !scale.isIntN(16))
        return std::nullopt;
      std::tie(origin.index, access.step) = Stepped::split(index, region);
      origin.scale = scale.getSExtValue();
    }
    origin.pointer = step->getPointerOperand();
  }
  // The addresses of a comparison of fixed length have been hoisted out of the search, one for each byte.
  APInt hoisted(load.getDataLayout().getIndexTypeSizeInBits(origin.pointer->getType()), 0);
  Value *base = origin.pointer->stripAndAccumulateConstantOffsets(load.getDataLayout(), hoisted,
                                                                  /*AllowNonInbounds=*/true);
  if (base->getType() == origin.pointer->getType() && hoisted.isSignedIntN(32)) {
    origin.pointer = base;
    access.constant += hoisted.getSExtValue();
  }
  if (!region.isGiven(origin.index.base))
    return std::nullopt;
  return {{origin, access}};
}

LoadInst *createEarlyLoad(IRBuilderBase &builder, unsigned size, Value *pointer, unsigned offset) {
  LoadInst *load = builder.CreateAlignedLoad(
      builder.getIntNTy(8 * size), builder.CreatePtrAdd(pointer, builder.getInt64(offset)), Align(size));
  load->setMetadata(ir::speculativeName, MDNode::get(builder.getContext(), {}));
  return load;
}

} // namespace

std::optional<InputWindow> InputWindow::load(const SearchRegion &region,
                                             function_ref<bool(const protocol::Place &)> isFixed) {
  MapVector<Origin, SmallVector<Access>, std::map<Origin, unsigned>> groups;
  for (BasicBlock *block : region.blocks())
    for (Instruction &instruction : *block)
      if (auto *load = dyn_cast<LoadInst>(&instruction);
          load && load->isSimple() &&
          (load->getType()->isIntegerTy(8) || load->getType()->isIntegerTy(16) ||
           load->getType()->isIntegerTy(32)))
        if (const auto found = describe(*load, region))
          groups[found->first].push_back(found->second);
  const auto placeOfBuffer = [](const Origin &origin) {
    return ir::placeOf(getUnderlyingObjectAggressive(origin.pointer));
  };
  groups.remove_if([&](const auto &group) {
    const auto place = placeOfBuffer(group.first);
    return group.second.size() < leastLoads || !place || !isFixed(*place);
  });
  Module &module = *region.mark().getModule();
  if (groups.empty() || ir::extraArgumentsOf(module).size() == maxWindows)
    return std::nullopt;
  auto &[origin, accesses] = *max_element(
      groups, [](const auto &left, const auto &right) { return left.second.size() < right.second.size(); });

  const auto byteOf = [&](const Access &access) { return access.constant + access.step * origin.scale; };
  const auto sizeOf = [](const Access &access) { return access.load->getType()->getIntegerBitWidth() / 8; };
  const Access first = *std::ranges::min_element(accesses, {}, byteOf);
  erase_if(accesses, [&](const Access &access) {
    const int64_t offset = byteOf(access) - byteOf(first);
    return offset >= maxBytes || offset % sizeOf(access) != 0 ||
           std::abs(access.step - first.step) > maxBytes;
  });
  const auto [lowest, highest] = std::ranges::minmax(accesses, {}, &Access::step);
  const unsigned wordCount =
      (byteOf(*std::ranges::max_element(accesses, {}, byteOf)) - byteOf(first)) / wordSize + 1;

  InputWindow window;
  IRBuilder<> builder(&region.mark());
  Value *distance = builder.getInt64(first.constant);
  if (origin.scale) {
    distance = builder.CreateAdd(
        builder.CreateMul(origin.index.createAt(builder, first.step), builder.getInt64(origin.scale)),
        distance);
    region.require(origin.index.createRisesEvenly(builder, lowest.step, highest.step));
  }
  window.start_ = builder.CreatePtrAdd(origin.pointer, distance);
  const protocol::Place place = *placeOfBuffer(origin);
  const auto addressOf = [&](Value *pointer) {
    return builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  };
  // The runtime says at how many offsets from the pointer the window lies within the allocation.
  const protocol::Formula bytesLeft(protocol::Formula::Kind::BytesLeft, place);
  Constant *fittingOffsets =
      ir::addExtraArgument(module, {.formula = bytesLeft - ((wordCount + 1) * wordSize - 1)});
  ir::addPrecondition(module, {bytesLeft, "the buffer that it searches is no plain allocation"});
  region.require(builder.CreateICmpULT(
      builder.CreateAdd(
          builder.CreateSub(addressOf(origin.pointer), addressOf(ir::createPointerAt(builder, place))),
          distance),
      addressOf(fittingOffsets)));

  builder.SetInsertPoint(region.entry().getTerminator());
  window.words_ = window.createWords(builder, wordCount);
  std::map<std::pair<unsigned, unsigned>, Value *> values;
  for (const Access &access : accesses) {
    const Field field{static_cast<unsigned>(byteOf(access) - byteOf(first)), sizeOf(access)};
    Value *&value = values[{field.offset, field.size}];
    if (!value) {
      value = builder.CreateTrunc(
          builder.CreateLShr(window.words_[field.offset / wordSize], field.offset % wordSize * uint64_t{8}),
          access.load->getType());
      window.fields_[value] = field;
    }
    access.load->replaceAllUsesWith(value);
    access.load->eraseFromParent();
  }
  return window;
}

/// Loads must be aligned, so each word is shifted together from two. An allocation starts at a whole word.
SmallVector<Value *> InputWindow::createWords(IRBuilderBase &builder, unsigned count) const {
  Value *phase = builder.CreateAnd(builder.CreatePtrToInt(start_, builder.getInt64Ty()), wordSize - 1);
  Value *aligned = builder.CreatePtrAdd(start_, builder.CreateNeg(phase));
  Value *shift = builder.CreateShl(builder.CreateTrunc(phase, builder.getInt32Ty()), 3);
  SmallVector<Value *> words;
  // Bytes that were never written must not spoil their neighbours.
  Value *low = builder.CreateFreeze(createEarlyLoad(builder, wordSize, aligned, 0));
  for (unsigned position = 1; position <= count; ++position) {
    Value *high = builder.CreateFreeze(createEarlyLoad(builder, wordSize, aligned, position * wordSize));
    words.push_back(builder.CreateIntrinsic(builder.getInt32Ty(), Intrinsic::fshr, {high, low, shift}));
    low = high;
  }
  return words;
}

Value *InputWindow::createPrefix(IRBuilderBase &builder, unsigned size) const {
  if (size > 2)
    return builder.CreateAnd(createWords(builder, 1).front(), maskTrailingOnes<uint32_t>(8 * size));
  Value *prefix = builder.getInt32(0);
  for (unsigned offset = 0; offset < size; ++offset)
    prefix =
        builder.CreateAdd(builder.CreateShl(builder.CreateZExt(createEarlyLoad(builder, 1, start_, offset),
                                                               builder.getInt32Ty()),
                                            offset * uint64_t{8}),
                          prefix);
  return prefix;
}

std::optional<InputWindow::Field> InputWindow::fieldOf(const Value *value) const {
  const auto found = fields_.find(value);
  return found == fields_.end() ? std::nullopt : std::optional(found->second);
}

} // namespace hone::tables
