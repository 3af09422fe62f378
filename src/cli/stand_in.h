#pragma once

#include "gpu/toolkit.h"

#include <map>
#include <string>

namespace hone::cli {

/// The lines of a shell script that make it honecc, in the stand-in `folder`.
std::string honeccScript(const std::filesystem::path &folder);

/// Makes or renews `folder`, an absolute path, as a stand-in (gpu/toolkit_stand_in.h) that is laid out as by
/// NVIDIA's installer, however `toolkit` is. Its nvcc is a shell script with the lines `script`: a link would
/// lead the tools that resolve it out of the folder.
void makeStandIn(const std::filesystem::path &folder, const gpu::Toolkit &toolkit, std::string_view script);

/// The variables, but for PATH, by which build systems find the toolkit in `folder`.
std::map<std::string, std::string> variablesOfStandIn(const std::filesystem::path &folder);

} // namespace hone::cli
