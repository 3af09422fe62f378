#include "tune/search/search.h"

#include <cmath>

namespace hone::tune {
namespace {

constexpr size_t leastBatch = 16, batches = 24;
/// The part of the budget that is drawn at random.
constexpr double exploration = 0.25;
/// So many are drawn for the forest to judge.
constexpr size_t pool = 8192;

} // namespace

Search::Search(const Space &space, std::vector<Configuration> candidates, Configuration first, size_t budget,
               Describe describe, uint64_t seed)
    : space_(space), candidates_(std::move(candidates)), first_(first),
      budget_(std::min(budget, candidates_.size())), describe_(std::move(describe)), random_(seed) {}

std::vector<Configuration> Search::nextBatch(std::span<const Configuration> leaders) {
  const size_t size =
      std::min(std::max(leastBatch, std::min<size_t>(budget_ / batches, 256)), budget_ - times_.size());
  if (times_.empty()) {
    times_[first_] = INFINITY;
    std::vector<Configuration> batch = drawUntried(size - 1);
    batch.insert(batch.begin(), first_);
    return batch;
  }
  if (size == 0 || budget_ == candidates_.size() ||
      static_cast<double>(times_.size()) < exploration * static_cast<double>(budget_))
    return drawUntried(size);

  const Forest forest = learn();
  std::set<Configuration> batch;
  const auto addMostPromising = [&](const std::vector<Configuration> &choices, size_t upTo) {
    std::vector<std::pair<double, Configuration>> hopes;
    for (const Configuration choice : choices) {
      const Forest::Guess guess = forest.guess(describe_(choice));
      hopes.emplace_back(guess.mean - guess.doubt, choice);
    }
    std::ranges::sort(hopes);
    for (auto hope = hopes.begin(); hope != hopes.end() && batch.size() < upTo; ++hope)
      batch.insert(hope->second);
  };
  addMostPromising(untriedNeighboursOf(leaders), size / 2);
  addMostPromising(drawUntried(pool), size);
  return {batch.begin(), batch.end()};
}

std::vector<Configuration> Search::drawUntried(size_t count) {
  std::vector<Configuration> untried;
  std::ranges::copy_if(candidates_, std::back_inserter(untried),
                       [&](Configuration one) { return !times_.contains(one); });
  count = std::min(count, untried.size());
  for (size_t i = 0; i < count; ++i)
    std::swap(untried[i], untried[i + random_() % (untried.size() - i)]);
  untried.resize(count);
  return untried;
}

std::vector<Configuration> Search::untriedNeighboursOf(std::span<const Configuration> leaders) const {
  std::vector<Configuration> neighbours;
  for (const Configuration leader : leaders)
    for (size_t parameter = 0; parameter < space_.parameters().size(); ++parameter)
      for (size_t position = 0; position < space_.parameters()[parameter].values.size(); ++position)
        if (const Configuration other = space_.changed(leader, parameter, position);
            !times_.contains(other) && std::ranges::binary_search(candidates_, other))
          neighbours.push_back(other);
  return neighbours;
}

/// From speeds and not times, so that it matters little how bad a bad one is.
Forest Search::learn() {
  double best = std::numeric_limits<double>::max();
  for (const auto &[configuration, time] : times_)
    best = std::min(best, time);
  std::vector<Forest::Example> examples;
  examples.reserve(times_.size());
  for (const auto &[configuration, time] : times_)
    examples.push_back({describe_(configuration), -best / time});
  return {examples, random_};
}

} // namespace hone::tune
