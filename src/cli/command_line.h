#pragma once

#include <string>
#include <vector>

namespace hone::cli {

/// Does what `hone`'s arguments ask, and returns the exit status. Throws an Error for a mistake in them.
int runCommandLine(std::vector<std::string> words);

} // namespace hone::cli
