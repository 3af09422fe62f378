#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace hone::pipeline {

/// Makes each `<<<>>>` in device code call NVIDIA's device runtime as nvcc's does. To be run on Clang's
/// output.
void lowerChildLaunches(llvm::Module &module);

} // namespace hone::pipeline
