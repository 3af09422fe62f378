#pragma once

// What the cache holds for a kernel: variants, their tuned forms, and the verdicts of their contests.

#include "protocol/facts.h"
#include "protocol/launch_plan.h"

#include <algorithm>
#include <map>
#include <set>

namespace hone::protocol {

/// What must hold of a launch for a variant to be right.
struct Assumptions {
  Facts facts;
  /// The bytes that are folded in, sorted. The variant compares them on the device.
  TableBytes tables{};

  bool operator==(const Assumptions &) const = default;
};

/// How the log and `hone cache info` name a variant.
struct VariantLabel {
  std::string entryName;
  std::string imageDigest{};
  unsigned deviceArch = 0;
  /// Its assumptions, in words.
  std::string assumes{};
};

/// One way to get a variant's results. All give the same bits.
struct Form {
  /// The transforms that made it, such as "coarse_x2+cap1".
  std::string recipe;
  LaunchPlan plan;
  /// The model expects it to win, so it runs until the clock has decided.
  bool isFavourite = false;
};

/// The recipe without transforms, and the name under which the generic kernel takes part in a contest.
inline constexpr const char *plainName = "plain", *genericName = "generic";

/// Memory that a kernel reaches through a pointer among its arguments.
struct Buffer {
  Place place;
  bool isWritten = false;
  /// The kernel only goes through the pointer, and so could not tell a copy from the original.
  bool isMovable = false;
  Extent extent{};
};

/// What it takes to run a variant on shadow copies of its buffers, and compare those with the generic
/// kernel's.
struct Shadowing {
  /// Why that cannot be done, if so.
  std::string refusal{};
  std::vector<Buffer> buffers{};
  /// No address or end of a loop depends on memory, so it can run on whatever the buffers hold.
  bool isOblivious = false;
};

/// A kernel, compiled for certain launches.
struct Variant {
  static constexpr const char *kind = "variant";

  VariantLabel label;
  Assumptions assumed;
  /// One for each slot; they hold for any launch that the facts hold for.
  std::vector<Extent> extents;
  /// The first is the plain one.
  std::vector<Form> forms;
  Shadowing shadowing{};
  /// How often the run that has wished for it made such launches; 0 if that is not known.
  uint64_t expectedLaunches = 0;
  /// In the cache, one without forms says why none can be made.
  std::string refusal{};
};

/// The further forms that a variant has got once it was hot.
struct TunedForms {
  static constexpr const char *kind = "tuned";

  VariantLabel label;
  Assumptions assumed;
  std::vector<Form> forms;
};

/// What runs on one kind of device have found out about a variant's forms.
struct Verdict {
  static constexpr const char *kind = "verdict";

  struct Result {
    std::string recipe;
    /// 0 if it has not run.
    double nanoseconds = 0;
  };

  VariantLabel label;
  Assumptions assumed;
  /// Such as "GPU time on 132 multiprocessors".
  std::string clock{};
  /// The winner, and then the others from the fastest. Empty before a contest.
  std::vector<Result> results{};
  /// The GPU and its driver.
  std::string device{};
  /// The recipes that have passed their first launch.
  std::set<std::string> proven{};

  /// A contest that a run has left to the next.
  struct Unfinished {
    /// Of the launches that are compared.
    double threads = 0;
    std::map<std::string, std::vector<double>> times{};
    /// All of that run's.
    uint64_t launches = 0;
  };
  Unfinished unfinished{};
  /// What checks and trials have cost beyond the runs' allowance, in launches.
  double debt = 0;

  size_t placeOf(std::string_view recipe) const {
    return std::ranges::find(results, recipe, &Result::recipe) - results.begin();
  }
  bool covers(std::string_view recipe) const { return placeOf(recipe) < results.size(); }
  bool prefersGenericToPlain() const { return placeOf(genericName) < placeOf(plainName); }
  /// The generic kernel's time over the winner's; 1 if that is not known.
  double gain() const {
    return covers(genericName) && results.front().nanoseconds > 0
               ? std::max(results[placeOf(genericName)].nanoseconds / results.front().nanoseconds, 1.0)
               : 1;
  }
};

} // namespace hone::protocol
