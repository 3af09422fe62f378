#pragma once

#include "runtime/variants/kernel_variants.h"

#include <unordered_map>

namespace hone::runtime {

/// Lets a launch take the dispatch of an earlier one from the same thread, with the same stream, shape and
/// slots, without going through the selectors. Thread-safe.
class Repeats {
public:
  struct Repeat {
    Choice choice;
    /// Null if the kernel has no variants.
    std::shared_ptr<KernelVariants> kernel;
    std::shared_ptr<const Activity> activity;
    uint64_t context;
  };

  struct Found {
    std::shared_ptr<const Repeat> repeat;
    /// If there is none: this launch, and those that have repeated since the last was looked at.
    uint64_t launches = 1;
  };

  /// `changes` is the count in the process's resources.
  Found find(const HoneLaunch &launch, uint64_t changes);
  /// Unless `heedsPointers`, the launch is generic, and so may those be that differ only in pointers.
  void record(const HoneLaunch &launch, uint64_t changes, uint64_t launches, bool heedsPointers,
              Repeat repeat);
  void clear();

private:
  /// What tells a kernel's launches apart.
  struct Keying {
    std::vector<protocol::Place> places;
    uint64_t number = 0;
  };

  struct Entry {
    std::vector<uint64_t> key;
    uint64_t changes = 0, seen = 0, left = 0, skipped = 0;
    std::shared_ptr<const Repeat> repeat;
  };

  class Key;

  std::mutex mutex_;
  std::unordered_map<const void *, Keying> keyings_;
  uint64_t lastKeying_ = 0;
  /// By the key's hash. A launch whose place is taken goes the long way.
  std::array<std::unique_ptr<Entry>, 4096> entries_;
};

} // namespace hone::runtime
