#pragma once

#include "gpu/cubin_reader.h"
#include "gpu/devices.h"
#include "gpu/occupancy.h"
#include "model/cache_model.h"
#include "model/paper_metrics.h"
#include "model/workload.h"

namespace hone::model {

/// What PCIe 5 carries.
constexpr double hostBytesPerNanosecond = 50;

/// How a launch comes to the GPU.
enum class Start : uint8_t {
  InStream,
  InGraph,
  /// As Nsight Compute times it: at the base clock, with empty caches, and without the writes that are still
  /// in the L2 at the end.
  InProfiler
};

/// What is known of a launch that has not been timed.
struct Profile {
  Workload work;
  uint64_t blocks = 1;
  unsigned threads = 1;
  uint64_t sharedBytes = 0;
  /// From ptxas. Until it has run they are 0, which gives the shortest time that it could leave.
  unsigned registers = 0;
  gpu::CodeByDepth code{};
  Start start = Start::InStream;

  unsigned residentBlocksOn(const gpu::Device &device) const {
    return gpu::residentBlocks(device.architecture, {threads, registers, sharedBytes});
  }
};

/// What can decide a launch's time.
enum class Limiter : uint8_t {
  Issue,
  SinglePrecision,
  IntegerMultiply,
  DoublePrecision,
  Special,
  Logic,
  Tensor,
  InstructionFetch,
  ConstantCache,
  L1,
  L2,
  Dram,
  HostLink,
  Atomics,
  Heap,
  BlockStarts,
  Latency,
  Launch,
  Count
};

/// As reports have it.
std::string_view nameOf(Limiter limiter);

/// The nanoseconds that each would take by itself.
using Demands = Amounts<Limiter>;

/// At least one block must fit.
Demands demandsOf(const gpu::Device &device, const Profile &profile);

/// The modelled time. The other demands overlap with the largest well, but not perfectly, so it tells apart
/// rivals that have the same limiter.
double predictNanoseconds(const Demands &demands);

Limiter limiterOf(const Demands &demands);

PaperMetrics paperMetrics(const gpu::Device &device, const Profile &profile);

} // namespace hone::model
