#pragma once

#include "runtime/life/backend.h"
#include "runtime/life/ranking.h"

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
    /// The winner runs.
    Serving,
    /// A contest is due, and its entrants are being loaded.
    Gathering,
    /// The entrants take turns.
    Timing,
    Retired
  };

  VariantLife(const Backend &backend, protocol::Facts facts)
      : backend_(backend), assumed_{std::move(facts)} {}

  State state() const { return state_; }
  bool hasCode() const { return state_ == State::Loading || isLoaded(); }
  bool isLoaded() const {
    return state_ == State::Serving || state_ == State::Gathering || state_ == State::Timing;
  }
  /// Its tables are empty until it is compiled.
  const protocol::Assumptions &assumed() const { return assumed_; }
  /// Nothing until it is compiled.
  const std::optional<std::vector<protocol::Extent>> &extents() const { return extents_; }
  /// Whether it has code, and its facts hold. Its tables are another matter.
  bool holdsFor(LaunchView &view) const { return hasCode() && view.satisfies(assumed_.facts, *extents_); }

  // These three are for the state Counting.

  /// Counts a launch that has wanted it, and returns the count so far.
  const Heat &count(const LaunchView &view);
  void compile(const LaunchView &view, protocol::TableBytes snapshot = {});
  void adopt(protocol::Variant cached);

  /// Takes the compile's result, if there is one by now.
  void collect();
  /// Has it loaded, if it is Loading. Returns whether its state has changed.
  bool load(LaunchView &view);
  /// What to run for a launch that its assumptions hold for. Nothing unless the plain form could serve that.
  std::optional<Dispatch> serve(LaunchView &view);

private:
  /// A variant is hot in all but the first.
  enum class Tuning { Cold, Wanted, Compiling, Done };

  struct Contender {
    std::string recipe;
    /// Null if it has failed to load.
    std::unique_ptr<DevicePlan> plan;
    std::unique_ptr<Stopwatch> watch;
  };

  // Places among the contenders.
  static constexpr size_t plainForm = 0, genericKernel = 1;

  void enter(State next);
  void startCompile(protocol::Round round, protocol::Assumptions assumed, const LaunchView &view);
  void accept(protocol::Variant variant);
  void admit(std::span<protocol::Form> forms);
  void startServing();
  void consultVerdict(size_t first);
  void advanceTuning(LaunchView &view);
  void chooseForm(LaunchView &view, Dispatch &dispatch);
  void becomeHot();
  void fetchTunedForms(const LaunchView &view);
  bool loadContender(size_t index, LaunchView &view);
  std::optional<Dispatch> dispatchOf(size_t index, LaunchView &view) const;

  bool isHot() const { return tuning_ != Tuning::Cold; }
  bool hasUnloadedForms() const { return entrants_.size() + !isHot() < contenders_.size(); }
  void gather(LaunchView &view);
  std::optional<Dispatch> takeTurn(LaunchView &view);
  void collectTimes();
  void conclude(size_t winner);
  void postpone();
  void resumeServing(uint64_t nextContest);

  const Backend &backend_;
  State state_ = State::Counting;
  Tuning tuning_ = Tuning::Cold;
  protocol::Assumptions assumed_;
  std::optional<std::vector<protocol::Extent>> extents_;
  std::shared_ptr<CompileResult> compile_;
  /// Of the launches that have wanted it, and once it is loaded of those that it has served.
  Heat heat_;

  std::vector<Contender> contenders_;
  unsigned plainRegisters_ = 0;
  protocol::Verdict verdict_;
  size_t winner_ = plainForm;
  /// It serves the launches that the winner cannot.
  size_t fallback_ = plainForm;
  /// The launch at which the next contest is due.
  uint64_t nextContest_ = UINT64_MAX;

  // These are of the contest under way.
  std::vector<size_t> entrants_;
  std::optional<Ranking> ranking_;
  /// Of the launch that has begun it.
  double threads_ = 0;
  /// Launches in a row that have not brought it further.
  unsigned stalled_ = 0;
};

} // namespace hone::runtime
