#pragma once

#include "runtime/life/contest.h"

namespace hone::runtime {

/// One variant in one context, from the first launch that wants it to the choice among its forms.
///
///     Counting → Compiling → Loading → Serving → Gathering → Timing → Serving → ...
///         └───── cached ─────────┘
///
/// Compiling and Loading may end in Retired, and a contest that gets nowhere goes back to Serving. The forms
/// are timed on the program's own launches, and again at ever longer intervals, as the data may come to
/// favour another. Once the variant is hot, the generic kernel and the tuned forms take part too.
class VariantLife {
public:
  enum class State {
    /// Its launches are counted until a compile would pay.
    Counting,
    Compiling,
    /// It has code, and its plain form waits for a safe point.
    Loading,
    /// The winner runs, or before a verdict the model's favourite.
    Serving,
    /// A contest is due, and its entrants are being loaded and checked.
    Gathering,
    /// The entrants take turns.
    Timing,
    Retired
  };

  VariantLife(const Backend &backend, protocol::Facts facts)
      : backend_(backend), variant_{.assumed = {std::move(facts)}},
        contenders_(backend, variant_, verdict_.proven) {}
  VariantLife(const VariantLife &) = delete;

  State state() const { return state_; }
  bool hasCode() const { return state_ == State::Loading || isLoaded(); }
  bool isLoaded() const {
    return state_ == State::Serving || state_ == State::Gathering || state_ == State::Timing;
  }
  /// Its tables are empty until it is compiled.
  const protocol::Assumptions &assumed() const { return variant_.assumed; }
  /// Null until it is compiled.
  const std::vector<protocol::Extent> *extents() const {
    return contenders_.size() ? &variant_.extents : nullptr;
  }
  /// Whether it has code, and its facts hold. Its tables are another matter.
  bool holdsFor(LaunchView &view) const {
    return hasCode() && view.satisfies(assumed().facts, variant_.extents);
  }
  bool hasLost() const { return state_ == State::Serving && winner_ == Contenders::genericKernel; }

  /// Counts a launch that it would serve if it could, and returns the count so far.
  const Heat &want(LaunchView &view);
  const Heat &demand() const { return demand_; }
  /// What the next run should compile, if this one ends now.
  std::optional<protocol::Wish> wish() const;

  // These two are for the state Counting.

  void compile(const LaunchView &view, protocol::TableBytes snapshot = {});
  void adopt(protocol::Variant cached);

  /// Takes the compile's result, if there is one by now.
  void collect();
  /// Has it loaded, if it is Loading. Returns whether its state has changed.
  bool load();
  /// What to run for a launch that its assumptions hold for. Nothing unless one of its forms could serve
  /// that, or has lost to the generic kernel.
  std::optional<Dispatch> serve(LaunchView &view);

  /// Takes the results of checks and trials that have come. Returns whether any is still under way.
  bool settle();
  /// Leaves a contest that is not over to the next run.
  void save();

private:
  /// A variant is hot in all but the first.
  enum class Tuning { Cold, Wanted, Compiling, Done };

  void enter(State next);
  void startCompile(protocol::Round round, protocol::Assumptions assumed, const LaunchView &view);
  void accept(protocol::Variant variant);
  void startServing();
  void consultVerdict(size_t first);
  void setWinner(size_t winner);
  void becomeHot();
  void advanceTuning(LaunchView &view);
  void fetchTunedForms(const LaunchView &view);
  std::optional<Dispatch> serveByWinner(LaunchView &view);
  uint64_t launchesUntilNextStep() const;

  bool isHot() const { return tuning_ != Tuning::Cold; }
  /// That nothing is slower than the generic kernel matters most, and takes no further check to find out.
  bool needsDuel() const {
    return backend_.policy.rationsTrials && isHot() && !verdict_.covers(protocol::genericName);
  }
  double spending() const { return spent_ + (contest_ ? contest_->cost() : 0); }
  bool canAfford(double cost) const;
  void timeCheck(Dispatch &check);
  void concludeFromCheck();
  std::optional<Dispatch> gather(LaunchView &view);
  std::optional<Dispatch> takeTurn(LaunchView &view);
  void conclude();
  void decide(size_t winner, std::vector<protocol::Verdict::Result> results);
  void postpone();
  void resumeServing(uint64_t nextContest);

  const Backend &backend_;
  State state_ = State::Counting;
  Tuning tuning_ = Tuning::Cold;
  /// Its forms have moved to `contenders_`.
  protocol::Variant variant_;
  protocol::Verdict verdict_;
  Contenders contenders_;
  unsigned plainRegisters_ = 0;
  std::shared_ptr<CompileResult> compile_;
  /// Of all launches that have wanted it, and of those that it has served.
  Heat demand_, heat_;
  std::optional<protocol::Wish> wish_;

  size_t winner_ = Contenders::plainForm;
  /// It serves the launches that the winner cannot.
  size_t fallback_ = Contenders::plainForm;
  /// The launch at which the next contest is due.
  uint64_t nextContest_ = UINT64_MAX;
  /// What checks and past contests have cost, in launches, with the debt of earlier runs.
  double spent_ = 0;
  bool hasTakenStep_ = false;
  /// The contender whose check is being timed.
  std::optional<size_t> timedInCheck_;
  /// The losers of the last contest still have their memory.
  bool hasMemoryToRelease_ = false;

  // These are of the contest under way.
  std::optional<Contest> contest_;
  /// Some forms were not loaded when it began.
  bool isPartial_ = false;
  /// Launches in a row that have not brought it further.
  uint64_t stalled_ = 0;
};

} // namespace hone::runtime
