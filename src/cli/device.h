#pragma once

#include <filesystem>
#include <string_view>

namespace hone::cli {

enum class Device { Gpu, Emulator };

/// Resolves the value of --device. For "auto" it says on stderr what it chose.
Device chooseDevice(std::string_view name);

/// Throws if the emulator cannot take the place of this program's CUDA runtime.
void checkEmulable(const std::filesystem::path &program);

/// Changes our environment so that the programs we start run on `device`.
void selectRuntime(Device device);

} // namespace hone::cli
