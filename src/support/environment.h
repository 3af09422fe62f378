#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace hone {

/// The variable's value, or nothing if it is unset, empty, or the process is set-uid.
std::optional<std::string> environmentValue(const char *name);

/// The first executable of that name on PATH.
std::optional<std::filesystem::path> findOnPath(std::string_view name);

/// The folder that holds bin/ and lib/hone/, found from the binary that contains this code.
std::filesystem::path installPrefix();

} // namespace hone
