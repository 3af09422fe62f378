#pragma once

#include "compiler/ir/remarks.h"
#include "protocol/device_options.h"

#include <filesystem>

namespace hone::summary {

/// Puts into words what has been decided for each kernel of a module that is ready to be embedded. Nothing
/// unless the module is marked as explained. The PTX is for the caller to fill in.
std::optional<protocol::ModuleExplanation> explainModule(llvm::Module &module,
                                                         const protocol::DeviceOptions &options,
                                                         const std::filesystem::path &toolkit);

} // namespace hone::summary
