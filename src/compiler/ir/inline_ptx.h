#pragma once

// Inline PTX in the IR. Only inline_ptx.cpp reads a statement's text; passes ask for its effects.

#include "ptx/effects.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Regex.h>

namespace hone::ir {

bool isInlinePtx(const llvm::Instruction &instruction);

/// What an inline statement may do, by its text alone; nothing for any other instruction. A text that does
/// not parse has every effect. Each text is parsed once.
ptx::Effects inlinePtxEffects(const llvm::Instruction &instruction);

/// False for any other instruction.
bool inlinePtxMatches(const llvm::Instruction &instruction, const llvm::Regex &pattern);

/// Makes an inline statement volatile.
void setHasSideEffects(llvm::CallInst &statement);

/// Makes an ordinary load of the inline PTX that is the toolkit's __ldg for a 16-bit floating-point type.
/// Leaves any other instruction alone.
void dropReadOnlyHint(llvm::Instruction &instruction);

/// A statement that is one floating-point instruction on its operands and says no rounding, as the toolkit's
/// operators for __half and __nv_bfloat16 are.
struct InlineArithmetic {
  /// "mul", "add", "sub" or "neg"; ".ftz" or nothing; ".sat" or nothing; and such as ".f16x2".
  llvm::StringRef operation, flush, saturation, type;
};

std::optional<InlineArithmetic> inlineArithmeticOf(const llvm::Value *value);

/// A statement that is one video instruction on three words, with one type and no selector, as __vadd4 is.
struct InlineVideo {
  /// Such as "add" or "set"; and "sat", "add", a comparison such as "lt", or nothing.
  llvm::StringRef operation, option;
  unsigned fields;
  bool isSigned;
};

std::optional<InlineVideo> inlineVideoOf(const llvm::Instruction &instruction);

/// A statement that holds only a comment which means something to Hone.
enum class Marker : uint8_t {
  // Fences that passes add.
  LanesTakeTurns,
  MayBeWaiting,
  // The hints of hone/specialize.h, each with one operand.
  WantsValue,
  WantsData,
  ForbidsValue,
  ForbidsData,
};

std::optional<Marker> markerOf(const llvm::Instruction &instruction);

/// Adds a statement that costs no instruction, but that LLVM moves no access across.
llvm::CallInst *createCompilerFence(llvm::Instruction &before, Marker marker);

/// Adds an instruction without side effects that the back end would not choose by itself.
llvm::CallInst *createPurePtx(llvm::IRBuilderBase &builder, llvm::Type *result, const llvm::Twine &text,
                              llvm::StringRef constraints, llvm::ArrayRef<llvm::Value *> operands);

} // namespace hone::ir
