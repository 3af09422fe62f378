#pragma once

#include "driver/options/option_table.h"

#include <filesystem>

namespace hone::driver {

/// One argument of a command line for nvcc or honecc: an option with its value, an unknown option, or a file.
struct WrittenArgument {
  /// One word, or two if the value stands apart. They belong to the caller.
  std::span<const std::string> words;
  /// Null for a file or an unknown option.
  const Option *option = nullptr;
  /// As written, so it may be missing from an option that needs one, or be given to a flag.
  std::optional<std::string> value;

  bool isFile() const { return !words[0].starts_with('-') || words[0] == "-"; }
  /// Whether it is the option with this long name, in any spelling.
  bool is(std::string_view longName) const;
  /// The items of a list, or else the value alone, which is empty for a flag.
  Arguments items() const;
};

/// The argument with which `words` begins. Nothing is checked.
WrittenArgument firstArgumentOf(std::span<const std::string> words);

/// All the arguments in `words`. Options files are not read.
std::vector<WrittenArgument> argumentsIn(std::span<const std::string> words);

/// Splits an option's value at commas, as nvcc does: not between double quotes, which stay, nor at a
/// letter after a backslash, which goes.
Arguments splitList(std::string_view text);

/// The language that nvcc takes a file of this name to be in, if any.
std::optional<Language> languageByName(const std::filesystem::path &path);

/// Whether it is -arch, -code or -gencode.
bool choosesArchitecture(const WrittenArgument &argument);

/// The words less the options that only honecc has.
Arguments withoutHoneOptions(std::span<const std::string> words);

} // namespace hone::driver
