#pragma once

// What the allocator of polymorphic objects and the passes that call it agree on.

#include <stdint.h>

namespace hone::objects {

inline constexpr uint32_t pageShift = 12, pageBytes = 1 << pageShift;
/// A chunk is whole pages, and holds objects of one class. With the room to align it, this size just fits a
/// unit of NVIDIA's heap, 53,280 bytes, and so takes less of the heap than its objects would one by one.
inline constexpr uint32_t chunkBytes = 12 * pageBytes;
/// The smallest region holds one chunk.
inline constexpr uint32_t minRegionShift = 16;
/// Classes are numbered from 1. A lookup that finds none gives a larger number.
inline constexpr uint32_t maxClasses = 255;
/// A larger object has sectors to itself wherever it lies.
inline constexpr uint32_t maxObjectBytes = 256;
/// As malloc promises.
inline constexpr uint32_t objectAlignment = 16;

/// A module's one variable holds the allocator's state in this many bytes, and then the arena: an equal
/// region for each class. All of it starts as zero.
inline constexpr uint64_t stateBytes = (1 << 20) + (40 << 10);

/// How a call learns the class from an address.
enum class Lookup : uint32_t { None, ByRange, ByAddressBits };

/// The value of the constant __hone_object_settings.
struct Settings {
  uint32_t classes;
  /// A region has 2 to this power bytes.
  uint32_t regionShift;
  Lookup lookup;
  /// Whether a class whose region is full takes chunks from the device heap.
  uint32_t growsIntoHeap;
};

} // namespace hone::objects
