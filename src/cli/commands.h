#pragma once

#include "cli/request.h"

namespace hone::cli {

/// What `hone explain` is asked, beside the sources and their options.
struct ExplainSettings {
  /// Empty if the code's architecture is to decide.
  std::string gpu;
  /// 0 if each kernel's launch bounds are to decide.
  unsigned threads = 0;
  unsigned dynamicSharedBytes = 0;
  /// Only kernels whose names hold it are explained, and then also those of the toolkit.
  std::string kernel;
};

enum class CacheAction { Info, Clear };

// The commands of `hone`. Each returns the exit status.
int runCommand(const Request &request);
int compareCommand(const Request &request);
int explainCommand(const Request &request, const ExplainSettings &settings);
/// An empty `folder` stands for the default one.
int toolkitCommand(std::filesystem::path folder, bool printsVariables);
int inspectCommand(const Words &files);
int cacheCommand(CacheAction action);
int exportCommand(const std::filesystem::path &file);
int doctorCommand(const std::string &device);

} // namespace hone::cli
