#include "protocol/naming.h"

#include "shim/twin_suffix.h"

#include <charconv>
#include <cstdlib>
#include <cxxabi.h>
#include <fmt/format.h>

namespace hone::protocol {
namespace {

constexpr std::string_view separator = "$hone$";

/// Under separate compilation, nvcc and Clang each add a mark of the file to the name of a static kernel.
std::string withoutFileMark(std::string_view symbol) {
  constexpr std::string_view nvccPrefix = "__nv_static_";
  if (symbol.starts_with(nvccPrefix)) {
    // Then comes LENGTH_MARK_ and the name.
    size_t length = 0;
    const char *end = std::from_chars(symbol.begin() + nvccPrefix.size(), symbol.end(), length).ptr;
    if (const size_t rest = symbol.end() - end; length < rest && length + 2 < rest)
      symbol = {end + length + 2, symbol.end()};
  }
  return std::string(symbol.substr(0, symbol.rfind("__intern__")));
}

std::string demangle(const std::string &symbol) {
  // A C name such as "f" would demangle as a type.
  char *text =
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = text ? text : symbol;
  std::free(text);
  return name;
}

std::string withoutNamespaces(std::string_view name) {
  std::string rest;
  for (size_t colons = 0; (colons = name.find("::")) != std::string_view::npos;
       name.remove_prefix(colons + 2)) {
    const std::string_view before = name.substr(0, colons);
    const size_t lastOther = before.find_last_of(" <>(),*&{}");
    rest += lastOther + 1 == colons ? name.substr(0, colons + 2) : before.substr(0, lastOther + 1);
  }
  return rest += name;
}

std::string upToDepth(std::string_view name, int most) {
  std::string rest;
  for (int depth = 0; const char letter : name) {
    depth -= letter == '>' || letter == ')';
    if (depth <= most)
      rest += letter;
    if ((letter == '<' || letter == '(') && depth++ == most)
      rest += "...";
  }
  return rest;
}

} // namespace

std::string variantEntryName(std::string_view kernel, std::string_view tag) {
  return fmt::format("{}{}{}", kernel, separator, tag);
}

KernelIdentity identifyEntry(std::string_view entryName) {
  const size_t at = entryName.rfind(separator);
  return {demangle(withoutFileMark(entryName.substr(0, at))),
          at == std::string_view::npos || entryName.ends_with(shim::twinSuffix)
              ? "generic"
              : fmt::format("specialized-{}", entryName.substr(at + separator.size()))};
}

std::string shortNameOf(std::string_view entryName) {
  constexpr size_t longest = 110;
  std::string name = identifyEntry(entryName).name;
  if (name.size() > longest) {
    name.erase(0, name.starts_with("void ") ? name.find(' ') + 1 : 0);
    const size_t ownEnd = std::min(name.find_first_of("<("), name.size());
    name = name.substr(0, ownEnd) + withoutNamespaces(name.substr(ownEnd));
  }
  // A template's parameters mostly repeat its arguments.
  if (const size_t end = name.rfind(">("); name.size() > longest && end != std::string::npos)
    name.resize(end + 1);
  for (int depth = 4; depth >= 0 && name.size() > longest; --depth)
    name = upToDepth(name, depth);
  return name;
}

} // namespace hone::protocol
