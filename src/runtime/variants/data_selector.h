#pragma once

#include "runtime/cuda/device_context.h"
#include "runtime/guards/snapshot.h"
#include "runtime/life/variant_store.h"

#include <map>

namespace hone::runtime {

/// Decides which contents of a kernel's tables get a variant, and which of those a launch is to try.
///
/// The host never knows whether the contents are still the same. It only guesses which variant suits a
/// launch, and a variant that finds other bytes runs its generic body and raises a flag.
class DataSelector {
public:
  DataSelector(VariantStore &store, const DeviceKernel &generic, DeviceContext &context,
               std::span<const protocol::TableUse> tables);

  /// `wanted` are the facts that a new variant should have.
  Dispatch choose(LaunchView &view, const protocol::Facts &wanted);
  void addWishes(std::vector<protocol::Wish> &wishes);

private:
  static constexpr VariantKind kind = VariantKind::WithData;

  /// What the snapshots have said of a variant's bytes.
  enum class Evidence {
    None,
    /// They have been seen again since the compile, or an earlier run has left the variant in the cache.
    Confirmed,
    Refuted
  };

  /// The guess for launches with certain facts and with their tables at certain addresses.
  struct Binding {
    protocol::Facts facts;
    std::vector<uint64_t> origins;
    /// Null while a snapshot has yet to tell.
    VariantLife *life = nullptr;
    volatile uint32_t *missed = nullptr;
    /// Since it was bound.
    Heat served;
    uint64_t lastUse = 0;
  };

  /// A snapshot under way, and the binding that it is for.
  struct PendingSnapshot {
    Snapshot snapshot;
    protocol::Facts facts;
    std::vector<uint64_t> origins;
    /// For a run that ends first.
    std::optional<protocol::Wish> wish{};
  };

  bool start(LaunchView &view);
  void readFlags();
  void startSnapshot(const Binding &binding, LaunchView &view);
  bool suits(const VariantLife &life, LaunchView &view) const;
  Binding *findBinding(const protocol::Facts &facts, std::span<const uint64_t> origins);
  Binding &addBinding(LaunchView &view, const protocol::Facts &facts, std::span<const uint64_t> origins);
  static void bind(Binding &binding, VariantLife *life);
  VariantLife *resolve(PendingSnapshot taken, LaunchView &view);
  VariantLife *confirm(VariantLife &life);
  void spendRetry(const char *reason);
  Dispatch serve(Binding &binding, LaunchView &view);

  VariantStore &store_;
  const Backend &backend_;
  const DeviceKernel &generic_;
  DeviceContext &context_;
  const std::span<const protocol::TableUse> tables_;
  /// The program has asked for its tables to be folded.
  const bool isAskedFor_;
  std::map<const VariantLife *, Evidence> evidence_;
  std::vector<Binding> bindings_;
  std::optional<PendingSnapshot> pending_;
  Heat heat_;
  /// How many more disappointments end the search for new variants.
  unsigned retryBudget_;
  /// The log has said why a launch could not use its variant.
  bool hasExplained_ = false;
};

} // namespace hone::runtime
