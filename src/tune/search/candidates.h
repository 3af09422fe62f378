#pragma once

#include "tune/run/compiler.h"
#include "tune/search/forest.h"

namespace hone::tune {

/// The configurations that a GPU could launch, sorted. With `distinct`, only one of those that differ just in
/// parameters that nothing names; the default is always that one. Throws if there are none.
std::vector<Configuration> listCandidates(const Spec &spec, const Compiler &compiler, bool distinct);

/// What is known of a candidate without compiling it: its values and its launch.
Forest::Features featuresOf(const Spec &spec, Configuration candidate);

} // namespace hone::tune
