#include "variant/naming.h"

#include <cstdlib>
#include <cxxabi.h>
#include <fmt/format.h>

namespace hone {
namespace {

constexpr std::string_view separator = "$hone$";

std::string demangle(const std::string &symbol) {
  // A C name such as "f" would demangle as a type.
  char *text =
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = text ? text : symbol;
  std::free(text);
  return name;
}

} // namespace

std::string variantEntryName(std::string_view kernel, std::string_view tag) {
  return fmt::format("{}{}{}", kernel, separator, tag);
}

KernelIdentity identifyEntry(std::string_view entryName) {
  const size_t at = entryName.rfind(separator);
  return {demangle(std::string(entryName.substr(0, at))),
          at == std::string_view::npos
              ? "generic"
              : fmt::format("specialized-{}", entryName.substr(at + separator.size()))};
}

} // namespace hone
