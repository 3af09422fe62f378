#include "tune/search/survivors.h"

#include <random>

namespace hone::tune {
namespace {

/// The margin: standard deviations of the model's relative error in one demand, in the effect of one
/// parameter's value, and in one configuration.
constexpr double demandError = 0.25, valueError = 0.03, ownError = 0.03;
/// Now and then it is far out on a value: a branch goes another way on other data, or the compiler surprises
/// it. As the model is made of bounds, the truth is then nearly always slower.
constexpr double outlierChance = 0.1, outlierError = 0.8;
/// As parts of the best speed. Nothing is won above the first, so that picks are not spent on splitting
/// hairs.
constexpr double goodEnough = 0.96, worthless = 0.8;
constexpr size_t samples = 512, mostWeighed = 1024;

enum class Cause : uint64_t { Demand, Value, Own };

/// The factor by which the model is wrong about one thing in one sample. It does not depend on what else is
/// asked, so the choice stays put when a rival is added or corrected.
double errorIn(uint64_t sample, Cause cause, uint64_t thing) {
  const uint64_t key[] = {sample, static_cast<uint64_t>(cause), thing};
  std::minstd_rand random(std::hash<std::string_view>()({reinterpret_cast<const char *>(key), sizeof key}));
  std::normal_distribution normal;
  const double deviation = cause == Cause::Demand  ? demandError
                           : cause == Cause::Value ? valueError
                                                   : ownError;
  const double usual = deviation * normal(random);
  const bool isOutlier = cause == Cause::Value && std::bernoulli_distribution(outlierChance)(random);
  return std::exp(usual + (isOutlier ? outlierError * std::abs(normal(random)) : 0));
}

/// For one guess at how the model is wrong: each rival's speed as a part of the best.
std::vector<double> speedsIn(uint64_t sample, const Space &space, std::span<const Rival> rivals) {
  const size_t parameters = space.parameters().size();
  model::Demands demandErrors;
  for (size_t part = 0; part < demandErrors.values.size(); ++part)
    demandErrors.values[part] = errorIn(sample, Cause::Demand, part);
  std::map<uint64_t, double> valueErrors;
  std::vector<double> speeds;
  for (const Rival &rival : rivals) {
    model::Demands demands;
    std::ranges::transform(rival.demands.values, demandErrors.values, demands.values.begin(),
                           std::multiplies());
    double time = model::predictNanoseconds(demands) * errorIn(sample, Cause::Own, rival.configuration);
    for (size_t parameter = 0; parameter < parameters; ++parameter) {
      const auto [entry, isNew] =
          valueErrors.try_emplace(space.positionIn(rival.configuration, parameter) * parameters + parameter);
      if (isNew)
        entry->second = errorIn(sample, Cause::Value, entry->first);
      time *= entry->second;
    }
    speeds.push_back(1 / time);
  }
  for (const double best = std::ranges::max(speeds); double &speed : speeds)
    speed = std::clamp(speed / best, worthless, goodEnough);
  return speeds;
}

} // namespace

std::vector<Configuration> orderForRunning(const Space &space, std::vector<Rival> rivals, size_t count) {
  std::ranges::stable_sort(rivals, {},
                           [](const Rival &rival) { return model::predictNanoseconds(rival.demands); });
  const std::span weighed = std::span(rivals).first(std::min(rivals.size(), mostWeighed));
  std::vector<std::vector<double>> speeds;
  while (speeds.size() < samples && count > 0 && !rivals.empty())
    speeds.push_back(speedsIn(speeds.size(), space, weighed));

  std::vector<Configuration> order;
  std::vector<bool> isTaken(rivals.size());
  std::vector<double> reached(samples);
  // Greedily, by what each adds to the best speed so far. The model's own favourite is first.
  for (size_t next = 0; order.size() < std::min(count, weighed.size());) {
    order.push_back(rivals[next].configuration);
    isTaken[next] = true;
    std::vector<double> gains(weighed.size());
    for (size_t sample = 0; sample < samples; ++sample) {
      reached[sample] = std::max(reached[sample], speeds[sample][next]);
      for (size_t i = 0; i < gains.size(); ++i)
        gains[i] += isTaken[i] ? -1 : std::max(speeds[sample][i] - reached[sample], 0.0);
    }
    next = std::ranges::max_element(gains) - gains.begin();
  }
  for (size_t i = 0; i < rivals.size(); ++i)
    if (!isTaken[i])
      order.push_back(rivals[i].configuration);
  return order;
}

} // namespace hone::tune
