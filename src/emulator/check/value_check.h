#pragma once

#include "emulator/check/checked_access.h"
#include "emulator/check/cluster_view.h"
#include "emulator/check/taint.h"

namespace hone::emulator {

/// The check of uninitialised values. It keeps the taints of memory, and reports those that have an effect.
/// The taints of registers are in registers of their own.
class ValueCheck {
public:
  explicit ValueCheck(ClusterView &view)
      : view_(view), shared_(view.sharedBytes()), warps_(view.warpCount()) {}
  void start();

  /// The taint of what a thread reads. A value of which any byte is known counts as known, as the rest may be
  /// padding.
  Taint load(const Warp &warp, unsigned lane, const Shadow &shadow, unsigned size, bool mayBePadding);
  void store(const Warp &warp, unsigned lane, const Shadow &shadow, unsigned size, Taint taint);
  /// Moves the taints of one lane's access between its registers and memory.
  void move(const Warp &warp, unsigned lane, const CheckedAccess &access, Shadow shadow, bool mayBePadding);
  bool isKnownInShared(size_t offset) const { return shared_[offset] == 0; }
  /// Lanes of one warp have overwritten each other there. `describeRace` gives the finding that is due if the
  /// value that won has an effect.
  void noteOverwrite(SharedRange range, unsigned thread, const auto &describeRace) {
    std::fill_n(&shared_[range.offset], range.size, taintOfRead(view_.site, thread, true));
    if (!overwrites_.contains(view_.site))
      overwrites_[view_.site] = describeRace();
  }

  void setStack(const Warp &warp, uint32_t start, uint32_t end, Mask lanes, Taint taint);
  void passStackWord(const Warp &warp, uint32_t to, uint32_t from, Mask lanes);
  /// The taints that lanes bring to a collective.
  Lanes<Taint> &published(const Warp &warp) { return warps_[view_.numberOf(warp)].published; }

  /// A tainted value has that effect.
  void use(Taint taint, Effect effect);
  /// The active lanes' values, tainted or not, have that effect.
  void use(const Warp &warp, const Lanes<Taint> &taints, Effect effect);
  /// The value at a generic address is printed.
  void print(Warp &warp, unsigned lane, uint64_t address, unsigned size);

private:
  struct WarpTaints {
    /// For each word.
    std::vector<Lanes<Taint>> stack;
    Lanes<Taint> published{};
  };

  std::vector<Lanes<Taint>> &stackOf(const Warp &warp) { return warps_[view_.numberOf(warp)].stack; }
  /// `offset` replaces that of the shadow.
  Taint taintAt(const Warp &warp, unsigned lane, const Shadow &shadow, size_t offset);
  bool looksLikePadding(const Warp &warp, const Shadow &shadow, unsigned size);

  ClusterView &view_;
  /// For each byte.
  std::vector<Taint> shared_;
  std::vector<WarpTaints> warps_;
  /// By site: the finding from `noteOverwrite`.
  std::unordered_map<uint32_t, std::string> overwrites_;
  /// By site: the memory in which it has last read an uninitialised value.
  std::unordered_map<uint32_t, ptx::Space> spacesRead_;
};

} // namespace hone::emulator
