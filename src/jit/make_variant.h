#pragma once

#include "protocol/messages.h"

namespace hone::jit {

/// Bitcode and facts in, machine code out. With HONE_DUMP_DIR set, its PTX and cubin are also left there.
protocol::CompileAnswer makeVariant(const protocol::CompileRequest &request);

} // namespace hone::jit
