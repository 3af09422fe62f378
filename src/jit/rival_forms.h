#pragma once

#include "jit/part_assembler.h"

namespace hone::jit {

/// Adds the forms that would hold more warps on a multiprocessor than `plain`, or spill less, and notes why
/// others are missing.
void proposeForms(const pipeline::VariantCompiler &compiler, const PartAssembler &assembler,
                  const protocol::VariantRequest &request, const AssembledPart &plain,
                  protocol::Variant &variant);

} // namespace hone::jit
