#include "compiler/pipeline/pass_filter.h"

#include "compiler/pipeline/pass_registry.h"

#include <llvm/ADT/Any.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassInstrumentation.h>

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

void filterPasses(PassInstrumentationCallbacks &callbacks, const std::set<std::string> &disabled) {
  callbacks.registerShouldRunOptionalPassCallback([&](StringRef className, const Any &unit) {
    const StringRef pass = callbacks.getPassNameForClassName(className);
    if (isDisabled(pass, disabled))
      return false;
    return (pass != "slsr" && pass != "nary-reassociate") ||
           count_if(instructions(any_cast<const Function *>(unit)), isSum) <= maxSums;
  });
}

BackEndFilter::BackEndFilter(LLVMContext &context, const std::set<std::string> &disabled)
    : context_(context), saved_(context.getOptPassGate()), disabled_(disabled) {
  context.setOptPassGate(*this);
}

BackEndFilter::~BackEndFilter() { context_.setOptPassGate(saved_); }

bool BackEndFilter::shouldRunPass(StringRef pass, StringRef unit) const {
  // The inference of spaces and the merging of accesses do run again, for the struct parameters that the back
  // end has only then lowered.
  const bool hasRun = is_contained({"separate-const-offset-from-gep", "Speculatively execute instructions",
                                    "slsr", "nary-reassociate", "gvn", "early-cse", "Loop Strength Reduction",
                                    "machine-sink", "machine-cse", "early-machinelicm"},
                                   pass);
  return !hasRun && !isDisabled(pass, disabled_) && (!saved_.isEnabled() || saved_.shouldRunPass(pass, unit));
}

} // namespace hone::pipeline
