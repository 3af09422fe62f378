#pragma once

#include "protocol/variant.h"
#include "runtime/guards/launch_view.h"

namespace hone::runtime {

/// Which memory a launch needs copies of, so that a kernel can run on those and leave the original alone.
struct ShadowLayout {
  /// Buffers that may overlap have one copy.
  struct Region {
    /// All that they can reach, and the part of it that is allocated.
    AddressRange reach, allocated;
    bool isWritten = false;
    std::vector<protocol::Place> pointers;
  };

  /// Throws an Error that says why there can be none. With `copiesAll`, what is only read is copied too.
  ShadowLayout(const protocol::Variant &variant, LaunchView &view, bool copiesAll);

  std::vector<Region> regions;
  /// The host can write it at any time.
  bool hasManagedMemory = false;
};

} // namespace hone::runtime
