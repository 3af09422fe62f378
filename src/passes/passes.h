#pragma once

#include <llvm/IR/PassManager.h>

// One entry for each pass, in the file of its name. Each returns whether it changed anything.
namespace hone {

// These fix the meaning of the code, once, for the generic kernel and all its variants.

/// Marks the multiplications and additions that the source has, before optimisation, as free to fuse.
bool allowFusion(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Fuses marked pairs into llvm.fma.
bool fuseMultiplyAdd(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Lowers division and square root as the function's "hone-division" and "hone-sqrt" attributes say.
bool approximateMath(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Lets integer arithmetic that computes data, as opposed to addresses, wrap.
bool defineOverflow(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Hides from LLVM each operation that it could fold to other bits than the hardware gives.
bool sealArithmetic(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Folds or reveals the sealed operations whose operands have come to make that safe.
bool foldSealed(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Reveals all sealed operations, and hides their dangerous constants from the back end and ptxas instead.
bool unsealArithmetic(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Leaves a kernel's struct parameters read-only, by giving those that it writes a local copy.
bool copyWrittenParameters(llvm::Function &, llvm::FunctionAnalysisManager &);

// These use the facts of a launch (see kernel_facts.h).

/// Puts values, ranges and alignments into the code. Run it again as struct fields come into view.
bool foldFacts(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Records which bytes the kernel can reach through each pointer.
bool measureExtents(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Tells alias analysis which pointers do not overlap, and makes loads read-only.
bool separatePointers(llvm::Function &, llvm::FunctionAnalysisManager &);

// These improve any kernel.

bool unrollFully(llvm::Function &, llvm::FunctionAnalysisManager &);
bool unrollPartly(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Does 64-bit arithmetic in 32 bits where the ranges allow.
bool narrowIntegers(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Writes an address as a constant offset from that of an earlier access.
bool shareAddresses(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Undoes the canonical forms that cost a GPU more instructions.
bool preferGpuForms(llvm::Function &, llvm::FunctionAnalysisManager &);

} // namespace hone
