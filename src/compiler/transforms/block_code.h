#pragma once

// Pieces of code that several transforms add to a kernel.

#include "protocol/formula.h"

#include <llvm/IR/IRBuilder.h>

namespace hone::transforms {

constexpr unsigned widestAccess = 16, rowOfBanks = 128;

/// The shared memory that a block can still be given: none if the kernel asks how much it has.
uint64_t freeSharedBytes(llvm::Function &kernel);
llvm::GlobalVariable *createSharedArray(llvm::Module &module, uint64_t bytes);

/// A variable that SROA turns into values.
llvm::AllocaInst *createSlot(llvm::Function &function, llvm::Type *type);

/// An axis of threadIdx or blockIdx, which is less than `count`.
llvm::CallInst *readIndex(llvm::IRBuilderBase &builder, const protocol::Place &place, uint64_t count);

void createBarrier(llvm::IRBuilderBase &builder);
void createWarpSync(llvm::IRBuilderBase &builder, llvm::Value *mask);

// The builder must stand before an instruction, and does so again afterwards.

void createIf(llvm::IRBuilderBase &builder, llvm::Value *condition, llvm::function_ref<void()> body);
/// `for (index = first; index < end; index += step)`, where no sum wraps. Returns the latch's branch.
llvm::Instruction *createFor(llvm::IRBuilderBase &builder, llvm::Value *first, llvm::Value *end,
                             llvm::Value *step, llvm::function_ref<void(llvm::Value *index)> body);

/// The bytes from one pointer to another.
llvm::Value *createDistance(llvm::IRBuilderBase &builder, llvm::Value *from, llvm::Value *to);
/// A number that the runtime computes for each launch.
llvm::Value *createArgument(llvm::IRBuilderBase &builder, const protocol::Formula &formula, llvm::Type *type);

/// Computes a value that is the same for the whole launch once more.
llvm::Value *recompute(llvm::IRBuilderBase &builder, llvm::Value *value);

/// The sizes of the kernel's block in the launch that has asked.
std::array<unsigned, 3> typicalBlock(const llvm::Function &kernel);
/// The same, and the plan then serves only those.
std::array<unsigned, 3> fixBlock(llvm::Function &kernel);

} // namespace hone::transforms
