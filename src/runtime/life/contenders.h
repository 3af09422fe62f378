#pragma once

#include "runtime/life/backend.h"

#include <utility>

namespace hone::runtime {

/// A variant's forms and the generic kernel in one context, and whether each can be trusted with a launch.
///
/// A form's first launch is a check. If that is on shadow copies, no other launch gets the form until it has
/// passed.
class Contenders {
public:
  // Places among them.
  static constexpr size_t plainForm = 0, genericKernel = 1;

  /// `proven` has the recipes that need no check, and gets those that pass one.
  Contenders(const Backend &backend, const protocol::Variant &variant, std::set<std::string> &proven)
      : backend_(backend), variant_(variant), proven_(proven) {}

  void add(std::span<protocol::Form> forms);
  size_t size() const { return all_.size(); }
  const std::string &recipeOf(size_t index) const { return all_[index].recipe; }
  Stopwatch &watchOf(size_t index) const { return *all_[index].watch; }
  /// The model's choice.
  size_t favourite() const { return favourite_; }

  /// Whether it is loaded, or has failed to load and will never serve.
  bool load(size_t index);
  bool hasFailed(size_t index) const { return !all_[index].plan; }
  void releaseMemory(size_t index, const LaunchView &view) const;

  bool needsCheck(size_t index) const;
  bool isBeingChecked() const { return !checks_.empty(); }
  bool hasPassed(size_t index) const { return proven_.contains(recipeOf(index)); }
  /// Takes the results that have come.
  void collectChecks();
  /// Whether `proven` has grown since the last call.
  bool takeNews() { return std::exchange(hasNews_, false); }
  /// Holds the host for those under way, but only once for each.
  void awaitChecks();

  /// Its launch, with a check if it needs one. Nothing if it cannot serve this launch, or may not yet.
  std::optional<Dispatch> dispatch(size_t index, LaunchView &view);
  /// Runs it and the generic kernel on shadow copies, and waits. False if that cannot be done, or they
  /// differ.
  bool runAside(size_t index, LaunchView &view, Stopwatch *watch = nullptr);

private:
  struct Contender {
    std::string recipe;
    /// Null if it has failed to load.
    std::unique_ptr<DevicePlan> plan;
    std::unique_ptr<Stopwatch> watch;
    unsigned failedChecks = 0;
  };

  struct PendingCheck {
    size_t contender;
    std::unique_ptr<Check> check;
    bool wasAwaited = false;
  };

  const PendingCheck *checkOf(size_t index) const;
  bool addCheck(size_t index, LaunchView &view, Dispatch &dispatch);

  const Backend &backend_;
  const protocol::Variant &variant_;
  std::set<std::string> &proven_;
  std::vector<Contender> all_;
  size_t favourite_ = plainForm;
  std::vector<PendingCheck> checks_;
  bool hasNews_ = false;
};

} // namespace hone::runtime
