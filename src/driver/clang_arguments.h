#pragma once

#include "driver/build.h"

namespace hone::driver {

/// Goes into the names that relocatable code generates: the same in every run, and different between objects.
std::string unitIdentity(const Build &build, const std::string &source);

/// Clang's command lines for the two sides of a CUDA source.
Arguments deviceArguments(const Build &build, const std::string &source,
                          const ArchitectureName &architecture);
Arguments hostArguments(const Build &build, const std::string &source);

/// For a source of the toolkit's that is C++ and holds none of the user's code.
Arguments plainCxxArguments(const Build &build, const std::string &source);

} // namespace hone::driver
