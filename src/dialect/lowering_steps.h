#pragma once

#include <llvm/IR/Module.h>

namespace hone::dialect {

/// Turns the marks of __cluster_dims__ and __maxnreg__ into the function attributes that NVPTX prints.
void lowerKernelAnnotations(llvm::Module &device);

/// Replaces threadIdx, blockIdx, blockDim and gridDim with reads of special registers.
void lowerIndexVariables(llvm::Module &device);

/// Undoes the escapes in asm statements that Clang left, and puts in the strings of "C" operands.
void lowerInlinePtx(llvm::Module &device);

/// Computes with `long double` as with `double`, in storage of the host's size.
void lowerLongDouble(llvm::Module &device);

/// Spells out conversions between 128-bit integers and floating point, for which NVPTX has no library.
void lowerWideConversions(llvm::Module &device);

/// Sends libm calls and math intrinsics that have no PTX instruction to libdevice.
void lowerMathCalls(llvm::Module &device);

/// Makes the substitutions of --use_fast_math: __expf for expf, and so on.
void substituteFastMath(llvm::Module &device);

/// Makes a trap of each call of a host function, and gives host variables an address that faults. nvcc calls
/// address 0 instead, which faults with -G, and otherwise lets it delete the code around the call.
void trapHostCode(llvm::Module &device);

/// Declares __managed__ variables .managed.
void markManagedVariables(llvm::Module &device);

/// Turns each __managed__ variable into a pointer that the CUDA runtime fills in at the first use.
void redirectManagedVariables(llvm::Module &host);

/// Gives conversions that overflow, and shifts by the width or more, the results that they have with g++.
void defineHostArithmetic(llvm::Module &host);

/// Reports an error at an instruction or a definition, or else at the first use of `subject`. The line comes
/// from the module's debug information, if it has that.
void reportError(const llvm::Value &subject, const llvm::Twine &text);

/// Sends the uses of `function` to the function called `name`, of the same type.
void redirect(llvm::Function &function, const llvm::Twine &name);

} // namespace hone::dialect
