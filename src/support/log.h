#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace hone {

/// Whether HONE_LOG is set to anything but "" or "0".
bool logEnabled();

/// Writes "hone: TEXT" to stderr as one line.
void printNote(std::string_view text);

template <class... Args> void log(fmt::format_string<Args...> format, Args &&...args) {
  if (logEnabled())
    printNote(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace hone
