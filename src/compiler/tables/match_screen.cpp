// With 32 lanes, one of them nearly always has the first byte of some pattern, so a tree of tests saves a
// warp little. A perfect hash of the first few bytes answers for all patterns at once, and without a branch:
//   if (prefixes[prefix * multiplier >> shift] == prefix) the tests;

#include "compiler/ir/address_spaces.h"
#include "compiler/tables/match_tests.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>
#include <random>
#include <set>

using namespace llvm;

namespace hone::tables {
namespace {

constexpr unsigned maxHashBits = 14;
constexpr unsigned triesForEachSize = 4096;

std::optional<uint32_t> prefixOf(const MatchTest &test, unsigned size) {
  uint32_t prefix = 0;
  for (unsigned offset = 0; offset < size; ++offset) {
    const auto byte = test.bytes.find(offset);
    if (byte == test.bytes.end())
      return std::nullopt;
    prefix |= uint32_t{byte->second} << 8 * offset;
  }
  return prefix;
}

std::set<uint32_t> prefixesOf(ArrayRef<MatchTest> tests, unsigned size) {
  std::set<uint32_t> prefixes;
  for (const MatchTest &test : tests)
    if (const auto prefix = prefixOf(test, size))
      prefixes.insert(*prefix);
  return prefixes;
}

/// The size with the fewest instructions for a warp, or 0 for no screen. The input is taken to be random,
/// over the bytes that the patterns have.
unsigned choosePrefixSize(ArrayRef<MatchTest> tests) {
  constexpr double lanes = 32;
  constexpr double lookupCost = 7;
  std::set<uint8_t> alphabet;
  unsigned windowSize = 0;
  for (const MatchTest &test : tests)
    for (const auto &[offset, byte] : test.bytes) {
      alphabet.insert(byte);
      windowSize = std::max(windowSize, offset + 1);
    }
  const auto costOf = [&](auto isIncluded) {
    double cost = 0;
    for (const MatchTest &test : make_filter_range(tests, isIncluded))
      cost += 2 + static_cast<double>(test.bytes.size()) / InputWindow::wordSize;
    return cost == 0 ? 0 : cost + 2.0 * windowSize / InputWindow::wordSize;
  };
  const double unscreened = costOf([](const MatchTest &) { return true; });
  double least = unscreened;
  unsigned best = 0;
  for (unsigned size = 1; size <= InputWindow::wordSize; ++size) {
    const double hits = std::min(1.0, lanes * static_cast<double>(prefixesOf(tests, size).size()) /
                                          std::pow(alphabet.size(), size));
    const double cost = lookupCost + 2 * std::min(size, 3U) + hits * unscreened +
                        costOf([&](const MatchTest &test) { return !prefixOf(test, size); });
    if (cost < least)
      std::tie(least, best) = std::pair(cost, size);
  }
  return best;
}

struct PerfectHash {
  uint32_t multiplier;
  unsigned shift;
  /// The table. A free entry holds a prefix that hashes elsewhere, which no input that hashes to it can
  /// equal.
  std::vector<uint32_t> prefixes;
};

std::optional<PerfectHash> findHash(const std::set<uint32_t> &prefixes) {
  // The same patterns always give the same code.
  std::mt19937 random(prefixes.size());
  for (unsigned bits = std::max(1U, Log2_64_Ceil(prefixes.size())); bits <= maxHashBits; ++bits) {
    std::vector<unsigned> lastTry(size_t{1} << bits);
    for (unsigned attempt = 1; attempt <= triesForEachSize; ++attempt) {
      const uint32_t multiplier = random() | 1;
      const auto placeOf = [&](uint32_t prefix) { return prefix * multiplier >> (32 - bits); };
      if (any_of(prefixes, [&](uint32_t prefix) {
            return std::exchange(lastTry[placeOf(prefix)], attempt) == attempt;
          }))
        continue;
      PerfectHash hash{multiplier, 32 - bits, std::vector(lastTry.size(), *prefixes.begin())};
      for (const uint32_t prefix : prefixes)
        hash.prefixes[placeOf(prefix)] = prefix;
      return hash;
    }
  }
  return std::nullopt;
}

Value *createLookup(IRBuilder<> &builder, const PerfectHash &hash, Value *prefix, unsigned size) {
  Module &module = *builder.GetInsertBlock()->getModule();
  IntegerType *type = builder.getIntNTy(size <= 2 ? 16 : 32);
  SmallVector<Constant *> entries;
  for (const uint32_t entry : hash.prefixes)
    entries.push_back(ConstantInt::get(type, entry));
  Constant *contents = ConstantArray::get(ArrayType::get(type, entries.size()), entries);
  // The constant bank would serve the lanes one after another.
  auto *table = new GlobalVariable(module, contents->getType(), true, GlobalValue::InternalLinkage, contents,
                                   "hone_prefixes$" + Twine(module.global_size()), nullptr,
                                   GlobalValue::NotThreadLocal, ir::globalSpace);
  constexpr uint64_t cacheLine = 128;
  table->setAlignment(Align(cacheLine));
  Value *place = builder.CreateLShr(builder.CreateMul(prefix, builder.getInt32(hash.multiplier)), hash.shift);
  LoadInst *expected = builder.CreateLoad(
      type, builder.CreateGEP(type, table, builder.CreateZExt(place, builder.getInt64Ty())));
  expected->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  return builder.CreateICmpEQ(builder.CreateZExt(expected, prefix->getType()), prefix);
}

/// Copies the region's blocks. Its values leave it only through phis, which get entries for the copies.
void copyRegion(const SearchRegion &region, ValueToValueMapTy &copies) {
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock *block : region.blocks())
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", block->getParent()));
  remapInstructionsInBlocks(blocks, copies);
  for (const auto [block, copy] : zip_equal(region.blocks(), blocks))
    for (BasicBlock *next : successors(block))
      if (!copies.count(next))
        for (PHINode &phi : next->phis()) {
          Value *value = phi.getIncomingValueForBlock(block);
          Value *copied = copies.lookup(value);
          phi.addIncoming(copied ? copied : value, copy);
        }
}

} // namespace

void screenMatchTests(const SearchRegion &region, const InputWindow &window, ArrayRef<MatchTest> tests) {
  const unsigned size = choosePrefixSize(tests);
  const auto hash = size ? findHash(prefixesOf(tests, size)) : std::nullopt;
  if (!hash)
    return;
  ValueToValueMapTy copies;
  copyRegion(region, copies);
  auto *withoutTests = cast<BasicBlock>(copies[&region.entry()]);
  for (const MatchTest &test : tests)
    if (auto *copy = test.condition && prefixOf(test, size)
                         ? dyn_cast_or_null<Instruction>(copies.lookup(test.condition))
                         : nullptr)
      copy->replaceAllUsesWith(ConstantInt::getFalse(copy->getContext()));

  BasicBlock &entry = region.entry();
  IRBuilder<> builder(BasicBlock::Create(entry.getContext(), "", entry.getParent(), &entry));
  region.mark().getParent()->getTerminator()->setSuccessor(0, builder.GetInsertBlock());
  builder.CreateCondBr(createLookup(builder, *hash, window.createPrefix(builder, size), size), &entry,
                       withoutTests, MDBuilder(entry.getContext()).createUnlikelyBranchWeights());
}

} // namespace hone::tables
