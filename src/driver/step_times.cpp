#include "driver/step_times.h"

#include "support/error.h"

#include <filesystem>
#include <fstream>

namespace hone::driver {
namespace fs = std::filesystem;

void StepTimes::begin(const Arguments &step) {
  endStep();
  std::string phase = fs::path(step.front()).filename(), architecture;
  for (const std::string &word : step)
    if (word.starts_with("compute_") || word.starts_with("-arch=") || word.starts_with("--arch="))
      architecture = word.substr(word.find('=') + 1);
  if (phase == "(in-process)")
    phase = architecture.empty() ? "host code" : "device code";
  std::string source = source_;
  std::erase(source, ',');
  openRow_ = fmt::format("{} , {} ,  ,  , {} , honecc", source, phase, architecture);
  start_ = std::chrono::steady_clock::now();
}

void StepTimes::endStep() {
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start_;
  if (!openRow_.empty())
    rows_ += fmt::format("{} , {:.4f} , ms\n", openRow_, time.count());
  openRow_.clear();
}

void StepTimes::write(const std::string &path) {
  endStep();
  std::error_code missing;
  if (path == "-" || fs::file_size(path, missing) == 0 || missing)
    rows_.insert(0, "source file name , phase name , phase input files , phase output file , arch , tool, "
                    "metric , unit\n");
  if (path == "-")
    fmt::print("{}", rows_);
  else if (!(std::ofstream(path, std::ios::app) << rows_ << std::flush))
    fail("cannot write {}", path);
}

} // namespace hone::driver
