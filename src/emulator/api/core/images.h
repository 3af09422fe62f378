#pragma once

// Device code that the program loads itself: PTX, fatbins, cubins, and what the driver's linker made of PTX.

#include "emulator/api/core/api_error.h"
#include "emulator/api/core/module.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::emulator {

/// Its size must show in its contents. Throws an Error if it is damaged or has no PTX.
DeviceCode codeInImage(const void *image);
DeviceCode codeInImage(std::string_view image);
/// Throws an ApiError if it cannot be read.
DeviceCode codeInFile(const char *path);

/// What the driver's linker gives in the place of a cubin.
std::string linkedImageOf(const DeviceCode &code);

/// Turns what is wrong with device code into one line and a status.
void readingCode(const auto &action) {
  try {
    action();
  } catch (const Error &error) {
    printNote(fmt::format("the emulator cannot load a module: {}", error.what()));
    throw ApiError{cudaErrorInvalidKernelImage};
  }
}

} // namespace hone::emulator
