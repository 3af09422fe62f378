#pragma once

#include <string_view>

namespace hone::emulator {

/// A PTX module that defines what the CUDA driver would: vprintf, malloc, free and __assertfail.
std::string_view systemCallLibrary();

} // namespace hone::emulator
