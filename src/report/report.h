#pragma once

#include "protocol/naming.h"

#include <cstdint>
#include <map>
#include <vector>

namespace hone::report {

/// Events that the emulator counts. docs/counters.md defines each.
struct Counters {
  uint64_t warpInstructions = 0;
  uint64_t globalSectors = 0;
  uint64_t localSectors = 0;
  uint64_t sharedWavefronts = 0;
  uint64_t divergentBranches = 0;
  uint64_t indirectCalls = 0;
  uint64_t globalLoads = 0;
  uint64_t globalStores = 0;
  uint64_t l2SectorsRead = 0;
  uint64_t l2SectorsWritten = 0;

  Counters &operator+=(const Counters &other);
  Counters &operator*=(double factor);
};

/// The sums over the launches of one variant of a kernel.
struct KernelReport {
  protocol::KernelIdentity identity;
  uint64_t launches = 0;
  /// 0 if the program holds no machine code for the kernel.
  unsigned registers = 0;
  /// On a GPU only.
  uint64_t nanoseconds = 0;
  // On the emulator only.
  unsigned machineInstructions = 0;
  double issueCost = 0;
  double modelledNanoseconds = 0;
  /// Of the first launch.
  double firstModelledNanoseconds = 0;
  /// What decides the most of the modelled time.
  std::string limiter;
  /// Those of which only a sample of blocks has run.
  uint64_t partialLaunches = 0;
  Counters counters;
};

constexpr std::string_view emulatorDevice = "emulator", gpuDevice = "gpu";

/// What `hone run --report` writes.
struct Report {
  std::string device;
  /// In the order of their first launches.
  std::vector<KernelReport> kernels;
};

class ReportBuilder {
public:
  explicit ReportBuilder(std::string_view device) : report_{std::string(device), {}} {}

  /// Counts a launch of the kernel with that symbol. The result is valid until the next call.
  KernelReport &noteLaunch(std::string_view entryName);
  const Report &report() const { return report_; }

private:
  Report report_;
  std::map<std::string, size_t, std::less<>> positions_;
};

std::string formatReport(const Report &report);

/// Throws if the text is no report. Figures that its writer did not have are 0.
Report parseReport(std::string_view json);

} // namespace hone::report
