#pragma once

#include <llvm/IR/Function.h>

namespace hone::transforms {

/// The places, outside the loop, at which all threads of a block stand together.
struct BlockLoop {
  llvm::Instruction *start, *end;
};

/// Launches only as many blocks as the device holds at once, each of which does the program's blocks in turn.
/// All threads must come to each of the kernel's barriers and collectives, and none may wait for another
/// block.
BlockLoop loopOverBlocks(llvm::Function &kernel, bool usesSharedMemory);

} // namespace hone::transforms
