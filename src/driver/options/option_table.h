#pragma once

#include "driver/options/options.h"

#include <functional>
#include <span>
#include <string_view>

namespace hone::driver {

/// One of nvcc's options or our own. Parsing, --help and docs/honecc.md all come from these.
struct Option {
  enum class Support { Honoured, Harmless, Refused };
  using Action = std::function<void(Options &, const std::string &value)>;

  /// Written after two dashes, and after one.
  std::string_view longName, shortName;
  /// Empty for a flag. "X,..." is a list, whose items are applied one by one; "a|b" is a choice.
  std::string_view value;
  /// What it does, why it needs to do nothing, or what to do instead.
  std::string_view help;
  Action apply;
  Support support = Support::Honoured;

  /// Whether it concerns the command as a whole, and so is not passed on with one of its sources.
  bool wholeCommand = false;

  bool isList() const { return value.ends_with(",..."); }
  /// Whether nvcc pastes each item into a shell command, so that one item can hold several words.
  bool isForShell() const { return value == "OPTION,..." || value == "ARGUMENT,..."; }
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

std::span<const OptionGroup> optionGroups();

} // namespace hone::driver
