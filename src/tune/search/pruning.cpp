#include "tune/search/pruning.h"

#include "tune/search/candidates.h"
#include "tune/search/search.h"
#include "tune/search/survivors.h"

namespace hone::tune {
namespace {

/// By default one in 200 is run, but all of a space that is too small to be worth the model's errors.
constexpr size_t runsOneIn = 200, leastRuns = 4, mostRuns = 256, smallSpace = 16;
/// And one in 8 of those that differ is compiled and scored.
constexpr size_t scoresOneIn = 8, leastScores = 128, mostScores = 4096, scoresForEachRun = 4;
/// So many of the best so far lead the search.
constexpr size_t followed = 8;
/// If the first so many all get one message from the compiler, the fault is in the source.
constexpr size_t sameFailures = 16;

size_t runsFor(const Session &session) {
  const size_t size = session.spec.space.configurations().size();
  const size_t usual = session.settings.pruner != Pruner::Model || size <= smallSpace
                           ? size
                           : std::clamp(size / runsOneIn, leastRuns, mostRuns);
  return session.settings.keep ? std::min(session.settings.keep, size)
                               : std::min(usual, session.spec.budget.configurations);
}

class Pruning {
public:
  explicit Pruning(Session &session)
      : session_(session), spec_(session.spec), device_(session.target.model),
        pruner_(session.settings.pruner), keep_(runsFor(session)),
        keepsAll_(pruner_ != Pruner::Paper && keep_ == spec_.space.configurations().size()) {}

  Pruned run() && {
    std::vector<Configuration> candidates =
        listCandidates(spec_, session_.compiler, pruner_ != Pruner::None && !keepsAll_);
    if (!spec_.shapeOf(default_))
      default_ = candidates.front();
    const size_t size = candidates.size();
    const size_t budget =
        pruner_ != Pruner::Model
            ? size
            : std::max(std::clamp(size / scoresOneIn, leastScores, mostScores), scoresForEachRun * keep_);
    scoreBySearch(candidates, budget);
    Pruned pruned{.front = front()};
    pruned.order = order(pruned.front, candidates);
    pruned.keep = std::min(keep_, pruned.order.size());
    pruned.scores = std::move(scores_);
    return pruned;
  }

private:
  double timeOf(const Outcome &score) const { return predictedTime(device_, score); }

  /// The time of the last that would be kept now.
  double barForAssembly() const {
    std::vector<double> times;
    for (const auto &[configuration, score] : scores_)
      if (score.profile.registers)
        times.push_back(timeOf(score));
    std::ranges::sort(times);
    return pruner_ != Pruner::Model || times.size() < keep_ ? INFINITY : times[keep_ - 1];
  }

  /// All that are fine but the default. Of several with the same code and launch, one.
  std::vector<Configuration> rankedByModel(size_t hedged) const {
    std::set<std::string> digests;
    if (scores_.contains(default_))
      digests.insert(scores_.at(default_).digest);
    std::vector<Rival> rivals;
    for (const auto &[configuration, score] : scores_)
      if (score.isFine() && configuration != default_ &&
          (keepsAll_ || pruner_ != Pruner::Model || digests.insert(score.digest).second))
        rivals.push_back({configuration, model::demandsOf(device_, score.profile)});
    return orderForRunning(spec_.space, std::move(rivals), hedged);
  }

  std::vector<Configuration> leaders(size_t count) const {
    std::vector<Configuration> ranked = rankedByModel(count);
    ranked.resize(std::min(count, ranked.size()));
    return ranked;
  }

  void scoreBySearch(const std::vector<Configuration> &candidates, size_t budget) {
    Search search(spec_.space, candidates, default_, budget,
                  [&](Configuration one) { return featuresOf(spec_, one); });
    Progress progress("scored", std::min(budget, candidates.size()), session_.leads());
    for (std::vector<Configuration> batch;
         !(batch = search.nextBatch(leaders(budget < candidates.size() ? followed : 0))).empty();) {
      scoreUnlessHopeless(batch, progress);
      for (const Configuration one : batch)
        if (scores_.contains(one))
          search.record(one, timeOf(scores_[one]));
      if (session_.hasSpent(0.5) || isHopeless())
        break;
    }
    // None is kept on a hope that ptxas has not confirmed.
    for (;;) {
      std::vector<Configuration> hopes = pruner_ == Pruner::Model ? leaders(keep_) : rankedByModel(0);
      std::erase_if(hopes, [&](Configuration one) { return scores_[one].profile.registers != 0; });
      if (hopes.empty())
        return;
      score(session_, hopes, INFINITY, scores_, progress);
    }
  }

  /// Until one compiles, takes a few at a time, and says at once what the compiler has against the first.
  void scoreUnlessHopeless(std::span<const Configuration> batch, Progress &progress) {
    while (!batch.empty() && !isHopeless()) {
      const bool isFirst = scores_.empty();
      const size_t count = isFirst          ? 1
                           : noneCompiles() ? std::min(batch.size(), sameFailures - 1)
                                            : batch.size();
      score(session_, batch.first(count), barForAssembly(), scores_, progress);
      if (isFirst && noneCompiles())
        session_.say(
            fmt::format("{} does not compile: {}", spec_.space.flagsOf(batch[0]), scores_[batch[0]].message));
      batch = batch.subspan(count);
    }
  }

  bool noneCompiles() const { return countOf(Validity::CompileError) == scores_.size(); }

  size_t countOf(Validity validity) const {
    return std::ranges::count(scores_, validity, [](const auto &entry) { return entry.second.validity; });
  }

  /// As when the source has a mistake, or the emulator cannot run it.
  bool isHopeless() const {
    constexpr size_t fairTrial = 32;
    const auto failsAsTheFirst = [&](const auto &entry) {
      return entry.second.message == scores_.begin()->second.message;
    };
    if (scores_.size() >= sameFailures && noneCompiles() && std::ranges::all_of(scores_, failsAsTheFirst))
      return true;
    return scores_.size() >= fairTrial && countOf(Validity::Fine) + countOf(Validity::Unfit) == 0;
  }

  std::vector<Configuration> front() const {
    std::vector<Configuration> fine, front;
    std::vector<model::PaperMetrics> metrics;
    for (const auto &[configuration, score] : scores_)
      if (score.isFine()) {
        fine.push_back(configuration);
        metrics.push_back(model::paperMetrics(device_, score.profile));
      }
    for (const size_t index : model::paretoFront(metrics))
      front.push_back(fine[index]);
    return front;
  }

  std::vector<Configuration> order(const std::vector<Configuration> &front,
                                   std::vector<Configuration> candidates) const {
    std::vector<Configuration> order;
    if (scores_.at(default_).isFine() || scores_.at(default_).validity == Validity::Unknown)
      order.push_back(default_);
    std::ranges::copy_if(rankedByModel(keep_), std::back_inserter(order), [&](Configuration one) {
      return pruner_ != Pruner::Paper || std::ranges::binary_search(front, one);
    });

    if (session_.target.device == measure::Device::Gpu && countOf(Validity::Unknown) > 0)
      addUnscored(std::move(candidates), order);
    return order;
  }

  /// A GPU can still judge what the emulator cannot. Such configurations get half of the places.
  void addUnscored(std::vector<Configuration> candidates, std::vector<Configuration> &order) const {
    session_.say(
        fmt::format("the emulator cannot score {} of {} configurations; such ones are drawn at random",
                    countOf(Validity::Unknown), scores_.size()));
    const bool scoresNone = isHopeless();
    std::erase_if(candidates, [&](Configuration one) {
      const auto score = scores_.find(one);
      return one == default_ ||
             (score == scores_.end() ? !scoresNone : score->second.validity != Validity::Unknown);
    });
    std::ranges::shuffle(candidates, std::mt19937_64(candidates.size()));
    const auto rest = candidates.begin() + std::min(candidates.size(), keep_ / 2);
    order.insert(order.begin() + std::min(order.size(), (keep_ + 1) / 2), candidates.begin(), rest);
    order.insert(order.end(), rest, candidates.end());
  }

  Session &session_;
  const Spec &spec_;
  const gpu::Device &device_;
  const Pruner pruner_;
  const size_t keep_;
  const bool keepsAll_;
  Configuration default_ = spec_.space.preferred();
  Scores scores_;
};

} // namespace

Pruned prune(Session &session) { return Pruning(session).run(); }

} // namespace hone::tune
