#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace hone::pipeline {

/// Makes Hone's passes known by name ("hone-...") in textual pipelines.
void registerPasses(llvm::PassBuilder &builder);

} // namespace hone::pipeline
