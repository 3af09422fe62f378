#pragma once

// The launch plan of a variant travels in its module, where each transform adds to it.
//   !hone.launch         !{grid.x, grid.y, grid.z, block.x, block.y, block.z, shared bytes}, as asked
//   !hone.arguments      !{KIND, !"FORMULA"} for each extra argument, where KIND is such as !"scratch"
//   !hone.preconditions  !{!"FORMULA", !"OTHERWISE"}
// The kernels run in the module's order. Their attributes "hone-grid.x" to "hone-block.z" and "hone-shared"
// hold the formulas of their shapes, where those are not the program's.

#include "protocol/messages.h"

#include <llvm/IR/Module.h>

namespace hone::ir {

void attachLaunch(llvm::Module &module, const protocol::TypicalLaunch &launch);
/// Without the arguments' values. A module that names none has one thread.
protocol::TypicalLaunch attachedLaunch(const llvm::Module &module);

protocol::LaunchShape launchShapeOf(const llvm::Function &kernel);
/// The facts about the sizes that it changes are dropped, as the kernel no longer reads the program's.
void setLaunchShape(llvm::Function &kernel, const protocol::LaunchShape &shape);

/// The program's launch bounds speak of its own blocks.
void dropLaunchBounds(llvm::Function &kernel);

void addPrecondition(llvm::Module &module, const protocol::Precondition &condition);
std::vector<protocol::Precondition> preconditionsOf(const llvm::Module &module);

/// Returns a variable whose address stands for the argument, and is passed as those of the program's are.
llvm::Constant *addExtraArgument(llvm::Module &module, const protocol::ExtraArgument &argument);
std::vector<protocol::ExtraArgument> extraArgumentsOf(const llvm::Module &module);
std::string extraArgumentName(size_t position);

/// What sets one of a plan's several kernels apart in reports, such as "heavy".
void setPartName(llvm::Function &kernel, llvm::StringRef name);
llvm::StringRef partNameOf(const llvm::Function &kernel);

} // namespace hone::ir
