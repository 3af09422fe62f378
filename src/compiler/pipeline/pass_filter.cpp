#include "compiler/pipeline/pass_filter.h"

#include <llvm/ADT/Any.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

/// The searches among sums take about a tenth of a second on this many. Their time grows with the cube:
/// minutes for a hash function that is written out in full.
constexpr ptrdiff_t maxSums = 2000;

bool isSum(const Instruction &instruction) {
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return !address->hasAllConstantIndices();
  return instruction.getOpcode() == Instruction::Add || instruction.getOpcode() == Instruction::Mul;
}

} // namespace

bool allowsPass(StringRef pass, const Any &unit, const std::set<std::string> &disabled) {
  if (pass == "SpeculativeExecutionPass")
    return !disabled.contains(speculateName);
  if (pass == "InlinerPass")
    return !disabled.contains(inlineName);
  if (pass == "LoopFullUnrollPass")
    return !disabled.contains(unrollName);
  if (pass == "StraightLineStrengthReducePass" || pass == "NaryReassociatePass")
    return count_if(instructions(any_cast<const Function *>(unit)), isSum) <= maxSums;
  return true;
}

BackEndFilter::BackEndFilter(LLVMContext &context, const std::set<std::string> &disabled)
    : context_(context), saved_(context.getOptPassGate()), disabled_(disabled) {
  context.setOptPassGate(*this);
}

BackEndFilter::~BackEndFilter() { context_.setOptPassGate(saved_); }

bool BackEndFilter::shouldRunPass(StringRef pass, StringRef) const {
  // These two run again, for the struct parameters that the back end has only then lowered.
  if (pass == "infer-address-spaces")
    return !disabled_.contains(inferSpacesName);
  if (pass == "load-store-vectorizer")
    return !disabled_.contains(widenAccessesName);
  return !is_contained({"separate-const-offset-from-gep", "Speculatively execute instructions", "slsr",
                        "nary-reassociate", "gvn", "early-cse", "Loop Strength Reduction", "machine-sink"},
                       pass);
}

} // namespace hone::pipeline
