#pragma once

#include "variant/device_options.h"
#include "variant/facts.h"
#include "variant/kernel_summary.h"
#include "variant/link_unit.h"

#include <string>
#include <string_view>
#include <vector>

namespace hone {

/// A module's device code as it is kept for later.
struct ModuleImage {
  DeviceOptions options;
  std::string compressedBitcode;
  uint64_t bitcodeSize = 0;
};

/// What the runtime asks of hone-jit.
struct VariantRequest {
  KernelSummary kernel;
  Facts facts;
  /// The device's own architecture, as a number: 90.
  unsigned deviceArch = 0;
  /// An encoded ModuleImage.
  std::string image;
};

/// What hone-jit answers, and the cache holds.
struct Variant {
  std::string entryName;
  Facts facts;
  /// One for each slot; they hold for any launch that the facts hold for.
  std::vector<Extent> extents;
  std::string fatbin;
};

/// The bytes carry a format number and a checksum. For the types above, KernelSummary, LinkUnit and Facts.
template <class Message> std::string encode(const Message &message);

/// Throws an Error if the bytes are damaged or in another format.
template <class Message> Message decode(std::string_view bytes);

/// 128 bits, in hexadecimal.
std::string digestOf(std::string_view bytes);

} // namespace hone
