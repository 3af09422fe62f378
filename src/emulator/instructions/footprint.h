#pragma once

#include "emulator/machine/addressing.h"

namespace hone::emulator {

/// The addresses of a memory op, whose slot 0 is the base and whose immediate is the offset. Most accesses
/// are uniform or contiguous, and are then checked and moved whole. `Address` has 32 bits outside global
/// memory.
template <class Address> struct Footprint {
  enum class Shape : uint8_t { Uniform, Contiguous, Scattered };

  /// At least one lane must be active. `width` is the bytes of each lane, a power of two.
  template <class Base>
  Footprint(const std::array<Base, warpSize> &bases, const Op &op, Mask active, unsigned width)
      : width(width), first(bases[firstLane(active)] + op.immediate) {
    const Address firstBase = bases[firstLane(active)];
    const unsigned shift = std::countr_zero(width);
    Address gaps = 0;
    if (active == allLanes) {
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        distances[lane] = bases[lane] - firstBase;
        spread |= distances[lane];
        gaps |= distances[lane] ^ Address { lane } << shift;
      }
    } else {
      gaps = 1;
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        distances[lane] = (bases[lane] - firstBase) & laneSelector<Address>(active, lane);
        spread |= distances[lane];
      }
    }
    shape = spread == 0 ? Shape::Uniform : gaps == 0 ? Shape::Contiguous : Shape::Scattered;
  }

  /// An inactive lane has the address of an active one.
  Address operator[](unsigned lane) const { return first + distances[lane]; }

  /// Whether all accesses are aligned and lie in the `size` bytes from `start`.
  bool fits(Address start, Address size) const {
    const Address lead = first - start, last = size - width;
    if (((first | spread) & (width - 1)) != 0 || size < width || lead > last)
      return false;
    if (shape != Shape::Scattered)
      return distances.back() <= last - lead;
    // Sizes are below half the range, so the sign bit shows an offset that is too small or too large.
    Address signs = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      signs |= (lead + distances[lane]) | (last - lead - distances[lane]);
    return static_cast<std::make_signed_t<Address>>(signs) >= 0;
  }

  unsigned width;
  Address first;
  Address spread = 0;
  Shape shape;
  Lanes<Address> distances;
};

/// Checks lane by lane, and throws the Fault of the first that is at fault.
void checkEachLane(const Op &op, Warp &warp, ptx::Space space, unsigned width);

/// How many 32-byte sectors the accesses touch.
unsigned countSectors(const Footprint<uint64_t> &footprint);
unsigned countLocalSectors(const Footprint<uint32_t> &footprint, Mask active);

/// An op's `mode`.
enum MemoryMode : uint8_t {
  WideBase = 1,
  /// The passing of parameters, which a GPU does in registers.
  Uncounted = 2,
};

inline uint64_t addressOfLane(const Op &op, const Warp &warp, unsigned lane) {
  return (op.mode & WideBase ? warp.read<uint64_t>(op.slots[0], lane)
                             : warp.read<uint32_t>(op.slots[0], lane)) +
         op.immediate;
}

} // namespace hone::emulator
