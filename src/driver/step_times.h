#pragma once

#include "driver/options/options.h"

#include <chrono>

namespace hone::driver {

/// The table of --time, in nvcc's columns. A step lasts until the next one begins.
class StepTimes {
public:
  void setSource(std::string source) { source_ = std::move(source); }
  void begin(const Arguments &step);
  /// Adds the rows to a file, or prints them if `path` is "-".
  void write(const std::string &path);

private:
  void endStep();

  std::string source_, openRow_, rows_;
  std::chrono::steady_clock::time_point start_;
};

} // namespace hone::driver
