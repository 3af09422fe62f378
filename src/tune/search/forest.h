#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace hone::tune {

/// Extremely randomised regression trees. They need no scaling or smoothness, and tuning spaces have neither.
class Forest {
public:
  using Features = std::vector<float>;

  struct Example {
    Features features;
    double value;
  };

  struct Guess {
    double mean;
    /// The standard deviation among the trees.
    double doubt;
  };

  /// There must be an example.
  Forest(std::span<const Example> examples, std::mt19937_64 &random);

  Guess guess(const Features &features) const;

private:
  struct Node {
    /// A leaf has no children.
    uint32_t below = 0, above = 0;
    uint32_t feature = 0;
    /// The threshold, or a leaf's mean.
    float value = 0;
  };

  uint32_t grow(std::span<const Example *> examples, std::mt19937_64 &random);

  std::vector<Node> nodes_;
  std::vector<uint32_t> roots_;
};

} // namespace hone::tune
