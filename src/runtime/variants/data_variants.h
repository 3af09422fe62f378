#pragma once

#include "runtime/variants/form_contest.h"
#include "runtime/variants/snapshot.h"

#include <deque>
#include <optional>

namespace hone::runtime {

/// The variants of one kernel that have the contents of its tables folded in.
///
/// The host never knows whether the contents are still the same. It only guesses which variant suits a
/// launch, and a variant that finds other bytes runs its generic body and raises a flag.
class DataVariants {
public:
  explicit DataVariants(const VariantSupply &supply);

  /// `wanted` are the facts that a new variant should have.
  Choice choose(LaunchView &view, const protocol::Facts &wanted);

private:
  struct Entry : Candidate {
    /// The same bytes have been seen again since the compile, or an earlier run has left it in the cache.
    bool confirmed = false;
    bool refuted = false;
    /// The log has said why a launch could not use it.
    bool explained = false;
    std::unique_ptr<FormContest> contest;
  };

  /// The guess for launches with certain facts and with their tables at certain addresses.
  struct Binding {
    protocol::Facts facts;
    std::vector<uint64_t> origins;
    /// Null while a snapshot has yet to tell.
    Entry *entry = nullptr;
    volatile uint32_t *missed = nullptr;
    /// Since it was bound.
    Heat served;
    uint64_t lastUse = 0;
  };

  struct Inquiry {
    Snapshot snapshot;
    protocol::Facts facts;
    std::vector<uint64_t> origins;
  };

  bool start(LaunchView &view);
  void readFlags();
  Binding *findBinding(const protocol::Facts &facts, std::span<const uint64_t> origins);
  Binding &addBinding(LaunchView &view, const protocol::Facts &facts, std::span<const uint64_t> origins);
  void bind(Binding &binding, Entry *entry) const;
  Entry *resolve(Inquiry inquiry, const LaunchView &view);
  void losePatience(const char *reason);
  Choice serve(Binding &binding, LaunchView &view);

  const VariantSupply &supply_;
  /// Empty if these variants stay off the disk.
  const std::string cacheKey_;
  /// The program has asked for them.
  const bool wanted_;
  std::deque<Entry> entries_;
  std::vector<Binding> bindings_;
  std::optional<Inquiry> inquiry_;
  Heat heat_;
  /// How many more disappointments end the search for new variants.
  unsigned patience_;
};

} // namespace hone::runtime
