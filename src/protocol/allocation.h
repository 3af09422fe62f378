#pragma once

#include <algorithm>
#include <cstdint>

namespace hone::protocol {

struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool operator==(const AddressRange &) const = default;
  bool empty() const { return begin >= end; }
  uint64_t size() const { return empty() ? 0 : end - begin; }
  bool meets(const AddressRange &other) const { return begin < other.end && other.begin < end; }
  bool holds(const AddressRange &other) const { return begin <= other.begin && other.end <= end; }
  bool holds(uint64_t address) const { return begin <= address && address < end; }
  AddressRange within(const AddressRange &other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// What the driver says of the memory around an address.
struct Allocation {
  enum class Kind : uint8_t {
    /// Such as host memory. Its range is empty.
    Other,
    /// From cudaMalloc.
    Device,
    Managed,
    /// It may go at some point in a stream, after the host has last seen it.
    Pooled,
    /// One mapping that the program has made. An array may span several, and memory may have two.
    Mapped
  };

  AddressRange range{};
  Kind kind = Kind::Other;
  int device = 0;
  /// The physical memory behind a mapping.
  uint64_t block = 0;

  bool operator==(const Allocation &) const = default;
  /// Whether it is a whole array, at no other address.
  bool isPlain() const { return kind != Kind::Other && kind != Kind::Mapped; }
};

} // namespace hone::protocol
