#pragma once

#include "variant/naming.h"

#include <cstdint>
#include <vector>

namespace hone {

/// What the emulator counts. docs/emulator.md defines each.
struct Counters {
  uint64_t warpInstructions = 0;
  double issueCost = 0;
  uint64_t globalSectors = 0;
  uint64_t localSectors = 0;
  uint64_t divergentBranches = 0;
  uint64_t indirectCalls = 0;

  Counters &operator+=(const Counters &other);
};

/// The sums over the launches of one variant of a kernel.
struct KernelReport {
  KernelIdentity identity;
  uint64_t launches = 0;
  /// 0 if the program holds no machine code for the kernel.
  unsigned registers = 0;
  Counters counters;
};

/// What `hone run --report` writes.
struct Report {
  std::string device;
  std::vector<KernelReport> kernels;
};

std::string formatReport(const Report &report);

/// Throws if the text is no report.
Report parseReport(std::string_view json);

} // namespace hone
