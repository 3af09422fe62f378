#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace hone::driver {

/// All that a precompiled header depends on besides its key, and what Clang does not keep in it.
struct HeaderRecord {
  /// Every path that Clang looked at, present or not, with its stampOf.
  std::map<std::string, std::string> stamps;
  /// Every identifier that the preprocessor met, each between spaces. No other macro can matter.
  std::string identifiers;
  /// Those of them that our own header undefines while others use them as plain names, and then restores.
  std::set<std::string> shieldedMacros;
  /// Every name that was looked for on the include path. No folder without one can matter.
  std::set<std::string> searchedNames;
  /// The files that it includes, in their order, for Make rules.
  std::vector<std::string> includedFiles;
  /// Functions with errors that Clang reports only if it emits them.
  std::vector<std::string> faultyFunctions;
  /// Why there is no header, if so.
  std::string refusal;

  bool isCurrent() const;
  /// Whether a file changed so lately that a further change might leave its stamp as it is.
  bool isUnsettled() const;
  bool mentions(std::string_view identifier) const;
  bool searches(const std::string &folder) const;

  /// The record and the header as one run of bytes.
  std::string pack(std::string_view header) const;
  /// Reads the record from packed bytes, and leaves the header in `bytes`.
  static HeaderRecord unpack(std::string_view &bytes);
};

/// A text that changes whenever the file does. Of a folder it tells only that it is one; it is empty if
/// nothing is there.
std::string stampOf(const std::string &path);

} // namespace hone::driver
