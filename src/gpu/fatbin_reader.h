#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hone::gpu {

/// One image of a fatbin, still in place and perhaps compressed.
struct FatbinEntry {
  enum class Kind { Ptx, Cubin, Other };
  enum class Compression { None, Lz4, Zstd };

  Kind kind;
  /// 90 for sm_90 and sm_90a.
  unsigned arch;
  /// Runs on that architecture alone, as sm_90a does.
  bool archSpecific;
  Compression compression;
  std::string_view stored;
  uint64_t expandedSize;
  /// Of PTX: those with which a driver is to assemble it.
  std::string_view options{};
  /// What fatbinary's --ident gave.
  std::string_view identifier{};

  /// Throws if the image is damaged.
  std::string contents() const;
};

bool isFatbin(std::string_view image);

/// By its header.
uint64_t sizeOfFatbin(std::string_view fatbin);

/// The whole of the fatbin that starts at `start`, by its header; empty if none starts there. Throws if the
/// header names more than the process has there.
std::string_view fatbinAt(const void *start);

/// Throws if the fatbin is damaged.
std::vector<FatbinEntry> readFatbin(std::string_view fatbin);

} // namespace hone::gpu
