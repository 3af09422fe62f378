#pragma once

#include <cstdint>

namespace hone::emulator {

/// What is known of a value that came from uninitialised memory; 0 for any other value. Such a read is a
/// finding only once its value has an effect, since correct code often loads a whole tile or struct and
/// ignores some of it. The greater of two taints stands for both.
using Taint = uint32_t;

/// In memory only: nothing has been stored here.
constexpr Taint unwritten = 1;

/// Clear while the value may be a struct's padding, which is harmless to copy. Arithmetic sets it.
constexpr Taint seriousTaint = 1U << 31;

constexpr unsigned taintThreadBits = 14, taintSites = (1 << (31 - taintThreadBits)) - 1;

constexpr Taint taintOfRead(uint32_t site, unsigned thread, bool serious) {
  return site >= taintSites ? 0 : (serious ? seriousTaint : 0) | (site + 1) << taintThreadBits | thread;
}
constexpr uint32_t siteOf(Taint taint) { return ((taint & ~seriousTaint) >> taintThreadBits) - 1; }
constexpr unsigned threadOf(Taint taint) { return taint % (1 << taintThreadBits); }

/// The effects of a value that make its taint a finding.
enum class Effect : uint8_t { Decides, Addresses, Stored, Printed, FillsMatrix, Synchronizes };

} // namespace hone::emulator
