#include "tune/search/forest.h"

#include <algorithm>
#include <cmath>

namespace hone::tune {

constexpr size_t trees = 48;

Forest::Forest(std::span<const Example> examples, std::mt19937_64 &random) {
  std::vector<const Example *> all;
  for (const Example &example : examples)
    all.push_back(&example);
  while (roots_.size() < trees)
    roots_.push_back(grow(all, random));
}

/// Draws one threshold for each feature, and takes the one that explains the most.
uint32_t Forest::grow(std::span<const Example *> examples, std::mt19937_64 &random) {
  const auto count = static_cast<double>(examples.size());
  double sum = 0;
  for (const Example *example : examples)
    sum += example->value;
  Node node{.value = static_cast<float>(sum / count)};
  double bestGain = 1e-12;
  bool splits = false;
  for (uint32_t feature = 0; feature < examples[0]->features.size(); ++feature) {
    const float one = examples[random() % examples.size()]->features[feature];
    const auto [least, most] =
        std::ranges::minmax(examples, {}, [&](auto *other) { return other->features[feature]; });
    // Beside a drawn value, so that a feature's scale does not matter.
    const bool cutsBelow =
        one == most->features[feature] || (one != least->features[feature] && random() % 2);
    const float threshold = cutsBelow ? std::nextafter(one, -INFINITY) : one;
    double countBelow = 0, sumBelow = 0;
    for (const Example *example : examples)
      if (example->features[feature] <= threshold)
        ++countBelow, sumBelow += example->value;
    if (countBelow == 0)
      continue;
    const double gap = sumBelow / countBelow - (sum - sumBelow) / (count - countBelow);
    if (const double gain = gap * gap * countBelow * (count - countBelow) / count; gain > bestGain)
      bestGain = gain, splits = true, node = {.feature = feature, .value = threshold};
  }
  if (splits) {
    const size_t above = std::ranges::stable_partition(examples, [&](const Example *example) {
                           return example->features[node.feature] <= node.value;
                         }).size();
    node.below = grow(examples.first(examples.size() - above), random);
    node.above = grow(examples.last(above), random);
  }
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

Forest::Guess Forest::guess(const Features &features) const {
  double sum = 0, squares = 0;
  for (const uint32_t root : roots_) {
    const Node *node = &nodes_[root];
    while (node->above != 0)
      node = &nodes_[features[node->feature] <= node->value ? node->below : node->above];
    sum += node->value;
    squares += double{node->value} * node->value;
  }
  const double mean = sum / trees;
  return {mean, std::sqrt(std::max(squares / trees - mean * mean, 0.0))};
}

} // namespace hone::tune
