#pragma once

#include "model/workload.h"
#include "report/report.h"

#include <string>
#include <vector>

namespace hone::emulator {

struct PtxRun {
  /// For each thread of the grid, the registers `d`, `r`, `h` and `p` at its end, ored together.
  std::vector<uint64_t> results;
  report::Counters counters;
  model::Workload work;
};

/// Runs `code` as a kernel's body. The registers d (b64), r (b32), h (b16) and p start as 0, and d0 to d3 and
/// their kin are scratch. `tid` is the thread's index in the grid, and `memory` points to 4096 zeroed bytes.
/// `declarations` go before the kernel.
PtxRun runPtx(const std::string &code, unsigned threads = 32, unsigned blocks = 1,
              const std::string &declarations = {}, bool measured = true);

} // namespace hone::emulator
