#pragma once

#include "protocol/messages.h"

namespace hone::cli {

/// Each kernel with its variants, their facts and forms, and what their contests have measured.
std::string describeVariants(const std::vector<protocol::Variant> &entries);

} // namespace hone::cli
