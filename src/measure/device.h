#pragma once

#include "support/process.h"

#include <filesystem>
#include <string_view>

namespace hone::measure {

enum class Device { Gpu, Emulator };

/// Resolves the value of --device. For "auto" it says on stderr what it chose.
Device chooseDevice(std::string_view name);

/// Throws if the emulator cannot take the place of this program's CUDA runtime.
void checkEmulable(const std::filesystem::path &program);

/// What makes a program run on `device`, and write a report if a file is named.
Environment environmentFor(Device device, const std::filesystem::path &report = {});

} // namespace hone::measure
