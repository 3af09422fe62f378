#include "tune/search/candidates.h"

#include <unordered_set>

namespace hone::tune {

std::vector<Configuration> listCandidates(const Spec &spec, const Compiler &compiler, bool distinct) {
  const Space &space = spec.space;
  std::vector<size_t> idle;
  for (size_t parameter = 0; distinct && parameter < space.parameters().size(); ++parameter)
    if (!compiler.isNamed(parameter) && !spec.shapeRule.uses(parameter))
      idle.push_back(parameter);
  const auto essenceOf = [&](Configuration configuration) {
    for (const size_t parameter : idle)
      configuration = space.changed(configuration, parameter, 0);
    return configuration;
  };
  const Configuration preferred = space.preferred();
  std::unordered_set<Configuration> seen{essenceOf(preferred)};
  std::vector<Configuration> candidates;
  std::ranges::copy_if(space.configurations(), std::back_inserter(candidates), [&](Configuration one) {
    return (idle.empty() || one == preferred || seen.insert(essenceOf(one)).second) && spec.shapeOf(one);
  });
  if (candidates.empty())
    fail("KernelSpecification.LocalSize and GlobalSize give no configuration a launch that a GPU takes");
  return candidates;
}

Forest::Features featuresOf(const Spec &spec, Configuration candidate) {
  Forest::Features features;
  for (const Value &value : spec.space.valuesOf(candidate))
    features.push_back(value.is_string() ? spec.space.positionIn(candidate, features.size()) : toReal(value));
  const Shape shape = *spec.shapeOf(candidate);
  const auto threads = static_cast<float>(shape.threads()), blocks = static_cast<float>(shape.blocks());
  features.insert(features.end(),
                  {threads, blocks, threads * blocks, static_cast<float>(shape.threads() % 32)});
  return features;
}

} // namespace hone::tune
