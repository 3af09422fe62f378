#include "cli/progress.h"

#include "support/log.h"

#include <fstream>

namespace hone::cli {
namespace {

constexpr std::chrono::seconds interval(20);

/// ptxas's report, which `hone compare` asks for, says little of how far a build is.
std::string lastLineOf(const std::filesystem::path &log) {
  std::ifstream file(log);
  std::string last;
  for (std::string line; std::getline(file, line);)
    if (!line.empty() && !line.starts_with("ptxas") && !line.starts_with(' '))
      last = line;
  return last;
}

} // namespace

Progress::Progress() : reminder_(&Progress::remind, this) {}

Progress::~Progress() {
  {
    const std::scoped_lock lock(mutex_);
    done_ = true;
  }
  changed_.notify_one();
  reminder_.join();
}

void Progress::begin(std::string step, std::filesystem::path log) {
  const std::scoped_lock lock(mutex_);
  printNote(step);
  step_ = std::move(step);
  log_ = std::move(log);
  start_ = std::chrono::steady_clock::now();
  changed_.notify_one();
}

void Progress::remind() {
  std::unique_lock lock(mutex_);
  while (!done_)
    if (changed_.wait_for(lock, interval) == std::cv_status::timeout && !step_.empty()) {
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
      const std::string line = lastLineOf(log_);
      printNote(fmt::format("still {}, after {:.0f} s{}{:.100}", step_, spent.count(),
                            line.empty() ? "" : ": ", line));
    }
}

} // namespace hone::cli
