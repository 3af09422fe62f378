#pragma once

namespace hone::emulator {

/// The definition in NVIDIA's library of a call that this library stands in front of. Ends the process if
/// that library is not loaded.
void *realAddressOf(const char *name);

template <class Function> Function *realCall(const char *name) {
  return reinterpret_cast<Function *>(realAddressOf(name));
}

} // namespace hone::emulator
