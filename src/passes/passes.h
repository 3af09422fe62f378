#pragma once

#include <llvm/IR/PassManager.h>

// One entry for each pass, in the file of its name. Each returns whether it changed anything.
namespace hone {

// These fix the meaning of the code, once, for the generic kernel and all its variants.

/// Marks the multiplications and additions that the source has, before optimisation, as free to fuse.
bool allowFusion(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Keeps libdevice's larger functions from being inlined, and declares them pure.
bool holdMath(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Computes the calls of held functions whose arguments are constant.
bool foldMath(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Marks held functions for inlining again.
bool releaseMath(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Fuses marked pairs into llvm.fma.
bool fuseMultiplyAdd(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Lowers division and square root as the function's "hone-division" and "hone-sqrt" attributes say.
bool approximateMath(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Takes any byte but 0 for true.
bool defineBooleans(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Lets all integer arithmetic wrap, except a loop's counter.
bool defineOverflow(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Hides from LLVM the shifts and divisions that it could take to be undefined.
bool sealIntegers(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Makes one rotation of two sealed shifts.
bool joinRotations(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Hides from LLVM each operation that it could fold to other bits than the hardware gives.
bool sealArithmetic(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Folds or reveals the sealed operations whose operands have come to make that safe.
bool foldSealed(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Reveals all sealed operations, and hides their dangerous constants from the back end and ptxas instead.
bool unsealArithmetic(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Keeps LLVM from learning anything about the divisor of a revealed division.
bool hideDivisors(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Leaves a kernel's struct parameters read-only, by giving those that it writes a local copy.
bool copyWrittenParameters(llvm::Function &, llvm::FunctionAnalysisManager &);

// These keep code on its side of whatever orders it.

/// Tells LLVM which inline PTX depends on more than its operands.
bool pinInlinePtx(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Confines the effect of __restrict__ to the code between two barriers.
bool scopeRestrict(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Makes each __ldg an ordinary load with a hint (see aliasing_hints.h).
bool deferReadOnlyHints(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Makes the hinted loads read-only, unless they follow a barrier or a wait that may bring new data.
bool applyReadOnlyHints(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Keeps accesses behind a loop that polls a flag, even if no fence follows it.
bool orderWaits(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Keeps apart the tests by which the lanes of a warp take turns.
bool keepTurns(llvm::Function &, llvm::FunctionAnalysisManager &);

// These steer around faults of LLVM 22.

/// Must precede each run of LLVM's inference of address spaces.
bool anchorPointers(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Must precede each of LLVM's passes that takes indices apart.
bool shieldIndices(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Keeps in local memory the arrays whose space the program asks for.
bool keepQueriedArrays(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Rewrites what the back end is known to miscompile.
bool shieldBackEnd(llvm::Function &, llvm::FunctionAnalysisManager &);

// These make virtual calls cheap, in a module that is the whole program (see virtual_marks.h).

/// Whether the module has classes with virtual functions, and knows them all.
bool hasClosedClasses(llvm::Module &);
/// Joins the vtables into the class table, and chooses the classes to pack.
bool numberClasses(llvm::Module &, llvm::ModuleAnalysisManager &);
/// Turns each virtual call into a test of the type and direct calls.
bool devirtualize(llvm::Module &, llvm::ModuleAnalysisManager &);
bool inlineMethods(llvm::Module &, llvm::ModuleAnalysisManager &);
/// Marks the recursive functions that write only through their parameters.
bool boundRecursiveWrites(llvm::Module &, llvm::ModuleAnalysisManager &);
/// Hands a method that is not inlined a copy of a local variable, which can then live in registers.
bool copyMethodArguments(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Loads the fields that most cases of a type test read before the test.
bool hoistFields(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Tells alias analysis which stores leave the types of objects alone, and takes that back.
bool scopeTypeTests(llvm::Function &, llvm::FunctionAnalysisManager &);
bool unscopeTypeTests(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Gives a loop that calls one object's methods a copy for each type.
bool unswitchTypes(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Sends new and delete to the allocator of src/objects, and takes types from addresses.
bool packObjects(llvm::Module &, llvm::ModuleAnalysisManager &);
/// Limits the registers of a kernel that calls a recursive method.
bool capRecursiveKernels(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Computes the type tests whose answer is known; and then all the rest.
bool foldTypeTests(llvm::Function &, llvm::FunctionAnalysisManager &);
bool lowerTypeTests(llvm::Function &, llvm::FunctionAnalysisManager &);

// These use the facts of a launch (see kernel_facts.h).

/// Puts values, ranges and alignments into the code. Run it again as struct fields come into view.
bool foldFacts(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Records which bytes the kernel can reach through each pointer.
bool measureExtents(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Tells alias analysis which pointers do not overlap, and makes loads read-only.
bool separatePointers(llvm::Function &, llvm::FunctionAnalysisManager &);

// These fold the contents of tables (see table_facts.h).

/// Separates the array in a local struct from the other members, which can then live in registers.
bool splitArrays(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Gives the kernel a second body, computed as far as the snapshot allows, if that pays.
bool evaluatePartially(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Makes an unrolled search load its input once, and test it by words and by prefixes.
bool mergeMatches(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Chooses between the two bodies by comparing the folded bytes on the device.
bool guardTables(llvm::Function &, llvm::FunctionAnalysisManager &);

// These make rival forms of a variant, or attach a refusal.

/// Moves the hungriest arm of a branch into a second kernel over the same grid (see split_facts.h).
bool splitBranch(llvm::Function &, llvm::FunctionAnalysisManager &);
/// The same, but the second kernel runs only the threads that the first has listed.
bool splitBranchByList(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Gives the independent groups of statements in the hungriest loop a loop each.
bool splitLoops(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Has each thread also do the work of its counterparts in neighbouring blocks (see tuning_facts.h).
bool coarsenThreads(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Loads in each trip of a loop what the next trip needs.
bool prefetchLoads(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Records how many instructions a thread executes, and how often it waits. It changes no code.
bool estimateThreadWork(llvm::Function &, llvm::FunctionAnalysisManager &);

// These improve any kernel.

/// Removes what hone/specialize.h has left.
bool dropHints(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Names the address space of pointers that are passed to a function or loaded from memory.
bool assignSpaces(llvm::Function &, llvm::FunctionAnalysisManager &);
bool rejoinExtensions(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Before a launch's facts make more counts known.
bool markInsistedLoops(llvm::Function &, llvm::FunctionAnalysisManager &);
bool unrollFully(llvm::Function &, llvm::FunctionAnalysisManager &);
bool unrollPartly(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Does 64-bit arithmetic in 32 bits where the ranges allow.
bool narrowIntegers(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Writes an address as a constant offset from that of an earlier access.
bool shareAddresses(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Divides 64-bit values in 32 bits when they turn out to fit.
bool bypassDivision(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Writes out 32-bit division, with one reciprocal for each divisor, made outside the loops.
bool divideByReciprocal(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Computes the addresses in a loop from those of its first iteration, where that is cheaper.
bool stepAddresses(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Makes each 32-bit index of a 64-bit address one widening multiplication.
bool scaleIndices(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Tells LLVM which inline PTX concerns only its own thread.
bool freeInlinePtx(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Turns copies and fills of a known size into the widest accesses that their alignment allows.
bool widenCopies(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Hints that loads are read-only in a kernel that writes only through __restrict__ pointers.
bool markReadOnly(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Moves a computation into the branch that uses it.
bool sinkIntoBranches(llvm::Function &, llvm::FunctionAnalysisManager &);
/// Undoes the canonical forms that cost a GPU more instructions.
bool preferGpuForms(llvm::Function &, llvm::FunctionAnalysisManager &);

} // namespace hone
