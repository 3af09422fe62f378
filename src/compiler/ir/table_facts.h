#pragma once

#include "compiler/ir/kernel_facts.h"
#include "protocol/tables.h"

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace hone::ir {

// What the passes for tables tell each other travels in the module, as the launch's facts do.
//   !hone.variables  !{!"NAME"} for each of the summary's variables
//   !hone.snapshot   !{KIND, index, offset, phase, start, !"BYTES"}, where KIND is !"argument" (the index
//                    and offset are its place), !"variable" or !"address"
//   !hone.folded     the same, for the bytes that the code depends on

inline constexpr const char *snapshotName = "hone.snapshot";
inline constexpr const char *foldedName = "hone.folded";
/// On a kernel: the program has asked for its tables to be folded.
inline constexpr const char *tablesWantedName = "hone-wants-tables";
/// A variable whose address is not null if the tables still have the folded bytes. Until the guard takes its
/// place, after a recipe's transforms, it is to them just a value that all threads share.
inline constexpr const char *tablesMatchName = "hone.tables.match";
/// Called before an unrolled search. If it returns false, the loop runs as it was.
inline constexpr const char *searchMarkName = "hone.search.fits";
/// On a load of bytes that the program may not ask for.
inline constexpr const char *speculativeName = "hone.speculative";

void attachVariables(llvm::Module &module, std::span<const std::string> variables);
std::vector<std::string> attachedVariables(const llvm::Module &module);

void attachTables(llvm::Module &module, llvm::StringRef name, std::span<const protocol::TablePiece> pieces);
protocol::TableBytes attachedTables(const llvm::Module &module, llvm::StringRef name);

/// The source that a pointer among the arguments, or one of `variables`, is.
std::optional<protocol::TableSource> sourceOf(const llvm::Value *root,
                                              std::span<const std::string> variables);

/// Reads the pointer at a place in the arguments of the builder's function.
llvm::Value *createPointerAt(llvm::IRBuilderBase &builder, const protocol::Place &place);

/// A mark is a call without arguments that gives an i1, and that LLVM neither moves nor copies.
llvm::CallInst *createMark(llvm::IRBuilderBase &builder, llvm::StringRef name);
llvm::SmallVector<llvm::CallInst *> findMarks(llvm::Function &function, llvm::StringRef name);

} // namespace hone::ir
