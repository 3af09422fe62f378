#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace hone::pipeline {

/// Makes the passes of passes.def and transforms.def known by name ("hone-...") in textual pipelines.
void registerPasses(llvm::PassBuilder &builder);

/// What --hone-disable calls alias analysis by address space, and optimising across files at the device link.
/// Neither is a pass.
inline constexpr const char *aliasSpacesName = "alias-spaces", *linkPassName = "link-files";

/// What it calls the schedules in which a thread works for several.
inline constexpr const char *coarseningName = "coarsen";

/// The names that --hone-disable accepts.
std::vector<std::string> optionalPassNames();

/// Whether one of those names covers a pass, Hone's or LLVM's, as a pipeline names it.
bool isDisabled(std::string_view pass, const std::set<std::string> &disabled);

} // namespace hone::pipeline
