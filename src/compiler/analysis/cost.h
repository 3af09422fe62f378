#pragma once

#include <llvm/IR/Instruction.h>

namespace llvm {
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace hone::analysis {

/// The machine instructions that a GPU issues for it, by the measured weights of docs/counters.md. A call of
/// a function that has a body also counts that body's size.
unsigned issueCost(const llvm::Instruction &instruction);

/// What it adds to the code that later passes and ptxas must handle. Unlike `issueCost`, this counts
/// extensions, offsets and jumps, which only the back end folds away, and takes no account of widths.
unsigned codeSize(const llvm::Instruction &instruction);

/// Whether it is a call that stays one in the machine code.
bool callsFunction(const llvm::Instruction &instruction);

/// Whether it is an integer division or remainder, sealed or not, whose divisor is not a constant.
bool dividesByVariable(const llvm::Instruction &instruction);
/// The cost of one whose divisor is: a multiplication, a shift and a correction.
constexpr unsigned costOfDivisionByConstant = 3;

/// Whether it is a 64-bit integer that is not just an extended narrower one.
bool isWide(const llvm::Value *value);

/// The trips of a loop whose count is unknown.
enum class GuessedTrips : unsigned {
  /// For weighing a loop against the code around it.
  Typical = 32,
  /// For comparing ways to compile one loop, which differ only if it is long.
  Long = 256
};

/// What was noted for the loop, else its known count, else the guess.
unsigned expectedTrips(const llvm::Loop &loop, llvm::ScalarEvolution &evolution, GuessedTrips guess);
/// Notes what unrolling has left of the expected trips, so that a guess stays the same work in every form.
void expectTrips(llvm::Loop &loop, unsigned trips);

/// How often one thread is expected to run the block, if it takes both arms of every branch.
double expectedRuns(const llvm::BasicBlock &block, const llvm::LoopInfo &loops,
                    llvm::ScalarEvolution &evolution, GuessedTrips guess);

} // namespace hone::analysis
