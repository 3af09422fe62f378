#pragma once

#include <string>

namespace hone::emulator {

/// PTX that stands in for libcudadevrt.
const std::string &deviceRuntimeLibrary();

} // namespace hone::emulator
