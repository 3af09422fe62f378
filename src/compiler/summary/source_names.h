#pragma once

#include "protocol/place.h"

#include <llvm/IR/Function.h>

#include <string>

namespace hone::summary {

/// What the source calls a place in a launch, such as "query.sizes[2]" or "blockDim.x". It needs the kernel's
/// full debug information.
std::string nameOf(const llvm::Function &kernel, const protocol::Place &place);

} // namespace hone::summary
