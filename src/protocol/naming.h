#pragma once

#include <string>
#include <string_view>

namespace hone::protocol {

/// The runtime's own kernel, which compares a variant's results with the generic kernel's.
inline constexpr const char *comparingKernelName = "hone_compare";

/// The entry name of a variant. It carries the original's, so that profilers and reports can pair them.
std::string variantEntryName(std::string_view kernel, std::string_view tag);

struct KernelIdentity {
  /// The original kernel, demangled: "work(float*, int)".
  std::string name;
  /// "generic", or "specialized-TAG".
  std::string variant;

  bool operator==(const KernelIdentity &) const = default;
};

KernelIdentity identifyEntry(std::string_view entryName);

/// The original kernel's name for a line of the log. A long one loses its namespaces, and then its innermost
/// brackets.
std::string shortNameOf(std::string_view entryName);

} // namespace hone::protocol
