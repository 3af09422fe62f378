#pragma once

#include "driver/build.h"

namespace hone::driver {

/// What one source is to become. The goal is Object or an earlier phase.
struct Compilation {
  Input input;
  Goal goal;
  /// "-" is standard output.
  std::string output;
  /// Where its Make rule goes, if one is wanted while compiling, and the rule's target.
  std::string ruleFile{}, ruleTarget{};
};

void compileCudaSource(const Build &build, const Compilation &compilation);

} // namespace hone::driver
