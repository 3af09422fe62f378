#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hone::protocol {

/// A part of the runtime that rests on something which CUDA does not promise, or which a driver may get
/// wrong.
enum class Feature : uint8_t {
  Variants,
  Variables,
  ConstantBanks,
  Allocations,
  MappedMemory,
  Data,
  Checks,
  EarlyLoads,
  Graphs,
  Contests
};

/// For users: "variants in graphs".
const char *nameOf(Feature feature);

/// What hone-selftest has found on one GPU.
struct SelfTest {
  struct Finding {
    std::string assumption;
    Feature feature = Feature::Variants;
    /// Empty if the assumption holds.
    std::string failure{};
  };

  /// The GPU and its driver.
  std::string device{};
  /// Empty if the test could not be run.
  std::vector<Finding> findings{};
  /// The id of a context's first stream, less that of its legacy stream.
  uint64_t firstStreamOffset = 0;
};

} // namespace hone::protocol
