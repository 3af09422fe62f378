#pragma once

#include "variant/messages.h"

namespace hone {

/// Bitcode and facts in, machine code out. With HONE_DUMP_DIR set, its PTX and cubin are also left there.
Variant makeVariant(const VariantRequest &request);

} // namespace hone
