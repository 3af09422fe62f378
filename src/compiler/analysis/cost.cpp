#include "compiler/analysis/cost.h"

#include "compiler/ir/sealed.h"
#include "compiler/ir/tuning_facts.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace hone::analysis {
namespace {

std::optional<ir::Sealed> sealedOf(const Instruction &instruction) {
  return ir::Sealed::match(const_cast<Instruction *>(&instruction));
}

unsigned opcodeOf(const Instruction &instruction) {
  const auto sealed = sealedOf(instruction);
  return sealed ? sealed->opcode() : instruction.getOpcode();
}

bool isExactRoot(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && (callee->isIntrinsic() || sealedOf(instruction)) && callee->getName().contains(".sqrt.") &&
         !callee->getName().contains(".approx") && !(isa<FPMathOperator>(call) && call->hasApproxFunc());
}

/// Whether it is a remainder whose quotient is computed anyway.
bool hasQuotient(const Instruction &instruction) {
  const unsigned opcode = opcodeOf(instruction);
  if (opcode != Instruction::SRem && opcode != Instruction::URem)
    return false;
  return any_of(instruction.getOperand(1)->users(), [&](const User *user) {
    const auto *other = dyn_cast<Instruction>(user);
    return other &&
           opcodeOf(*other) == (opcode == Instruction::SRem ? Instruction::SDiv : Instruction::UDiv) &&
           other->getOperand(0) == instruction.getOperand(0) &&
           other->getOperand(1) == instruction.getOperand(1);
  });
}

/// The length of the routine that ptxas puts in the place of a division or a square root; 0 for anything
/// else.
unsigned routineCost(const Instruction &instruction) {
  const unsigned opcode = opcodeOf(instruction);
  const bool is64 = instruction.getType()->getScalarSizeInBits() > 32;
  if (opcode == Instruction::FDiv)
    return is64 ? 16 : 10;
  if (isExactRoot(instruction))
    return is64 ? 18 : 10;
  if (!dividesByVariable(instruction))
    return 0;
  if (hasQuotient(instruction))
    return is64 ? 6 : 2;
  switch (opcode) {
  case Instruction::SDiv:
    return is64 ? 86 : 26;
  case Instruction::SRem:
    return is64 ? 82 : 23;
  case Instruction::UDiv:
    return is64 ? 70 : 18;
  default:
    return is64 ? 66 : 17;
  }
}

/// Whether it only names a value, or tells the compiler something.
bool makesNoCode(const Instruction &instruction) {
  return isa<PHINode, BitCastInst, TruncInst, FreezeInst, AddrSpaceCastInst>(instruction) ||
         isAssumeLikeIntrinsic(&instruction);
}

} // namespace

bool callsFunction(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && !isa<IntrinsicInst>(call) && !call->isInlineAsm() && !sealedOf(instruction);
}

bool dividesByVariable(const Instruction &instruction) {
  return Instruction::isIntDivRem(opcodeOf(instruction)) && !isa<Constant>(instruction.getOperand(1));
}

bool isWide(const Value *value) {
  return value->getType()->isIntegerTy(64) && !isa<SExtInst, ZExtInst>(value);
}

unsigned codeSize(const Instruction &instruction) {
  // ptxas calls the longer routines, and does not copy them.
  constexpr unsigned longestInline = 26;
  return makesNoCode(instruction) ? 0 : std::clamp(routineCost(instruction), 1U, longestInline);
}

unsigned issueCost(const Instruction &instruction) {
  if (makesNoCode(instruction) ||
      isa<AllocaInst, SExtInst, ZExtInst, PtrToIntInst, IntToPtrInst, ExtractElementInst, InsertElementInst,
          ExtractValueInst, InsertValueInst, ShuffleVectorInst>(instruction))
    return 0;
  if (const unsigned cost = routineCost(instruction))
    return cost;
  if (Instruction::isIntDivRem(opcodeOf(instruction)))
    return costOfDivisionByConstant;
  // A switch is a binary search, and a plain jump is mostly laid out away.
  if (isa<BranchInst, SwitchInst>(instruction))
    return Log2_32_Ceil(instruction.getNumSuccessors());
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
    unsigned cost = 0;
    for (const Value *index : address->indices())
      cost += isa<Constant>(index) ? 0 : isWide(index) ? 2 : 1;
    return cost;
  }
  if (const auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction())
    return 1 + call->getCalledFunction()->getInstructionCount();
  return isa<BinaryOperator>(instruction) && isWide(&instruction) ? 2 : 1;
}

unsigned expectedTrips(const Loop &loop, ScalarEvolution &evolution, GuessedTrips guess) {
  if (const auto noted = getOptionalIntLoopAttribute(&loop, ir::tripsName))
    return *noted;
  // Not its upper bound, which LLVM may find in one form and miss in another.
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  return trips ? trips : to_underlying(guess);
}

void expectTrips(Loop &loop, unsigned trips) {
  addStringMetadataToLoop(&loop, ir::tripsName, std::min<unsigned>(trips, INT_MAX));
}

double expectedRuns(const BasicBlock &block, const LoopInfo &loops, ScalarEvolution &evolution,
                    GuessedTrips guess) {
  double runs = 1;
  for (const Loop *loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop())
    runs *= getBooleanLoopAttribute(loop, ir::coldLoopName) ? 0 : expectedTrips(*loop, evolution, guess);
  return runs;
}

} // namespace hone::analysis
