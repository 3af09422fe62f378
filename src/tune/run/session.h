#pragma once

#include "tune/run/compiler.h"
#include "tune/run/target.h"
#include "tune/spec/settings.h"

namespace hone::tune {

/// What the stages of one tuning run share.
struct Session {
  explicit Session(const Settings &given);

  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  const Settings &settings;
  const Rank rank = Rank::fromEnvironment();
  const Spec spec;
  const std::filesystem::path output, picture, journalFolder;
  const Target target;
  const Compiler compiler;
  Journal journal;
  Team team;

  /// Only the first rank speaks, and writes results.
  bool leads() const { return rank.index == 0; }
  void say(std::string_view note) const;
  /// Of the spec's budget of time.
  bool hasSpent(double part) const;
};

} // namespace hone::tune
