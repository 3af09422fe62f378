#pragma once

namespace hone::protocol {

/// What --hone-virtual chooses. Each goes further than those before it.
enum class VirtualMode { Indirect, Switch, Auto, SharedOa, Coal, TypePointer };

struct VirtualOptions {
  VirtualMode mode = VirtualMode::Auto;
  /// The size of TypePointer's arena.
  unsigned arenaMebibytes = 256;
  /// The program has no other device code, which could free this module's objects.
  bool isOnlyModule = false;
};

} // namespace hone::protocol
