#pragma once

#include "protocol/messages.h"

namespace hone::jit {

/// Bitcode and facts in, machine code out. With HONE_DUMP_DIR set, its PTX and cubin are also left there.
protocol::Variant makeVariant(const protocol::VariantRequest &request);

} // namespace hone::jit
