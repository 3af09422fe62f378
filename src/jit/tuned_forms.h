#pragma once

#include "jit/part_assembler.h"

namespace hone::jit {

/// Adds the few tuned forms that are worth timing, or the one that the request names, and notes why others
/// are missing.
void proposeTunedForms(const pipeline::VariantCompiler &compiler, const PartAssembler &assembler,
                       const protocol::VariantRequest &request, protocol::Variant &variant);

} // namespace hone::jit
