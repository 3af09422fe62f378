#pragma once

#include "cache/cache.h"

namespace hone::cli {

/// For each kernel in the cache: its variants, their forms, and how their contests have gone.
std::string describeVariants(const cache::Cache &cache);

} // namespace hone::cli
