#include "compiler/tables/match_tests.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::tables {
namespace {

/// The size of the largest block in a chain. A larger one does more than test a byte, and stays under its
/// condition.
constexpr size_t maxLinkSize = 16;

class Conjunction {
public:
  explicit Conjunction(const InputWindow &window) : window_(&window) {}

  /// Adds that `condition` is `holds`.
  void add(Value *condition, bool holds) {
    Value *left = nullptr;
    Value *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) {
      add(left, !holds);
    } else if (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                     : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
      add(left, holds);
      add(right, holds);
    } else if (!addBytes(condition, holds) && !addFlag(condition, holds)) {
      others_.emplace_back(condition, holds);
    }
  }

  const std::map<unsigned, uint8_t> &bytes() const { return bytes_; }

  /// Makes the whole condition. The terms that test no bytes keep their order and come last, so none counts
  /// where it did not before.
  Value *create(IRBuilderBase &builder) const {
    assert(!bytes_.empty() && "the other terms are joined to a test of bytes");
    std::map<unsigned, std::pair<uint32_t, uint32_t>> words;
    for (const auto &[offset, byte] : bytes_) {
      auto &[mask, value] = words[offset / InputWindow::wordSize];
      mask |= 0xffU << offset % InputWindow::wordSize * 8;
      value |= uint32_t{byte} << offset % InputWindow::wordSize * 8;
    }
    Value *all = nullptr;
    for (const auto &[position, bits] : words) {
      Value *equal = builder.CreateICmpEQ(builder.CreateAnd(window_->word(position), bits.first),
                                          builder.getInt32(bits.second));
      all = all ? builder.CreateAnd(all, equal) : equal;
    }
    for (const auto &[condition, holds] : others_)
      all = builder.CreateLogicalAnd(all, holds ? condition : builder.CreateNot(condition));
    return all;
  }

private:
  bool addBytes(Value *condition, bool holds) {
    Value *tested = nullptr;
    const APInt *expected = nullptr;
    CmpPredicate predicate;
    if (!match(condition, m_c_ICmp(predicate, m_Value(tested), m_APInt(expected))) ||
        predicate != (holds ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE))
      return false;
    const bool isSigned = isa<SExtInst>(tested);
    const auto field =
        window_->fieldOf(isa<SExtInst, ZExtInst>(tested) ? cast<User>(tested)->getOperand(0) : tested);
    if (!field || !(isSigned ? expected->isSignedIntN(8 * field->size) : expected->isIntN(8 * field->size)))
      return false;
    // A byte that is wanted with two values is left to its own test.
    bool consistent = true;
    for (unsigned i = 0; i < field->size; ++i) {
      const auto byte = static_cast<uint8_t>(expected->extractBitsAsZExtValue(8, 8 * i));
      consistent &= bytes_.try_emplace(field->offset + i, byte).first->second == byte;
    }
    return consistent;
  }

  /// Adds the terms behind a test of a flag, if the condition is one. A loop without an early exit keeps a
  /// number that starts as 1, and that any mismatch sets to 0.
  bool addFlag(Value *condition, bool holds) {
    Value *flag = nullptr;
    if (!match(condition,
               m_SpecificICmp(holds ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ, m_Value(flag), m_Zero())) &&
        !match(condition,
               m_SpecificICmp(holds ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE, m_Value(flag), m_One())) &&
        !(holds && match(condition, m_Trunc(m_Value(flag)))))
      return false;
    // The last choice is the first that must be known.
    SmallVector<std::pair<Value *, bool>> terms;
    for (Value *term = nullptr, *before = nullptr; !match(flag, m_One()); flag = before)
      if (match(flag, m_Select(m_Value(term), m_Value(before), m_Zero())) ||
          match(flag, m_c_And(m_ZExt(m_Value(term)), m_Value(before))))
        terms.emplace_back(term, true);
      else if (match(flag, m_Select(m_Value(term), m_Zero(), m_Value(before))))
        terms.emplace_back(term, false);
      else if (match(flag, m_ZExt(m_Value(term))))
        terms.emplace_back(term, true), before = ConstantInt::get(flag->getType(), 1);
      else
        return false;
    if (any_of(terms, [](const auto &term) { return !term.first->getType()->isIntegerTy(1); }))
      return false;
    for (const auto &[term, value] : terms)
      add(term, value);
    return true;
  }

  const InputWindow *window_;
  std::map<unsigned, uint8_t> bytes_;
  SmallVector<std::pair<Value *, bool>> others_;
};

BranchInst *testEnding(BasicBlock *block) {
  auto *branch = dyn_cast<BranchInst>(block->getTerminator());
  return branch && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1) ? branch
                                                                                                 : nullptr;
}

/// Blocks that each test something more, and otherwise go to `failure` with the same values.
struct Chain {
  Chain(BasicBlock *head, bool holds, const InputWindow &window)
      : success(testEnding(head)->getSuccessor(!holds)), failure(testEnding(head)->getSuccessor(holds)),
        terms(window) {
    terms.add(testEnding(head)->getCondition(), holds);
    while (continues(head)) {
      const BranchInst *test = testEnding(success);
      const bool passes = test->getSuccessor(1) == failure;
      terms.add(test->getCondition(), passes);
      links.push_back(std::exchange(success, test->getSuccessor(!passes)));
    }
  }

  bool continues(BasicBlock *head) const {
    return success != head && success->getSinglePredecessor() && success->size() <= maxLinkSize &&
           testEnding(success) && is_contained(successors(success), failure) &&
           all_of(
               drop_end(*success),
               [](const Instruction &instruction) { return isSafeToSpeculativelyExecute(&instruction); }) &&
           all_of(failure->phis(), [&](const PHINode &phi) {
             return phi.getIncomingValueForBlock(head) == phi.getIncomingValueForBlock(success);
           });
  }

  BasicBlock *success;
  BasicBlock *failure;
  SmallVector<BasicBlock *> links;
  Conjunction terms;
};

Value *collapse(BasicBlock *head, const Chain &chain) {
  Instruction *end = head->getTerminator();
  for (BasicBlock *link : chain.links)
    for (Instruction &instruction : make_early_inc_range(drop_end(*link))) {
      instruction.dropUBImplyingAttrsAndMetadata();
      instruction.moveBefore(end->getIterator());
    }
  IRBuilder<> builder(end);
  Value *matches = chain.terms.create(builder);
  builder.CreateCondBr(matches, chain.success, chain.failure);
  end->eraseFromParent();
  if (!chain.links.empty())
    chain.success->replacePhiUsesWith(chain.links.back(), head);
  for (BasicBlock *link : chain.links) {
    chain.failure->removePredecessor(link, /*KeepOneInputPHIs=*/true);
    link->dropAllReferences();
  }
  for (BasicBlock *link : chain.links)
    link->eraseFromParent();
  return matches;
}

} // namespace

SmallVector<MatchTest> mergeMatchTests(const SearchRegion &region, const InputWindow &window) {
  SmallVector<MatchTest> tests;
  const SmallVector<WeakVH> blocks(region.blocks().begin(), region.blocks().end());
  SmallVector<WeakVH> conditions;
  for (BasicBlock *block : region.blocks())
    for (Instruction &instruction : *block)
      if (instruction.getType()->isIntegerTy(1))
        conditions.emplace_back(&instruction);

  for (Value *handle : blocks)
    if (auto *block = cast_or_null<BasicBlock>(handle); block && testEnding(block))
      for (const bool holds : {true, false})
        if (const Chain chain(block, holds, window); !chain.terms.bytes().empty()) {
          tests.push_back({collapse(block, chain), chain.terms.bytes()});
          break;
        }

  // What is left decides no branch. The whole of a condition comes before its parts, which then die.
  for (Value *condition : reverse(conditions)) {
    if (!condition || RecursivelyDeleteTriviallyDeadInstructions(condition))
      continue;
    for (const bool holds : {true, false}) {
      Conjunction terms(window);
      terms.add(condition, holds);
      if (terms.bytes().size() < 2)
        continue;
      IRBuilder<> builder(cast<Instruction>(condition));
      tests.push_back({terms.create(builder), terms.bytes()});
      Value *matches = tests.back().condition;
      condition->replaceAllUsesWith(holds ? matches : builder.CreateNot(matches));
      RecursivelyDeleteTriviallyDeadInstructions(condition);
      break;
    }
  }
  return tests;
}

} // namespace hone::tables
