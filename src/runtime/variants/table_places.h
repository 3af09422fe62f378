#pragma once

#include "runtime/variants/variant_supply.h"

namespace hone::runtime {

/// Where the tables of one launch lie.
class TablePlaces {
public:
  TablePlaces(const VariantSupply &supply, LaunchView &view) : supply_(supply), view_(view) {}

  /// The address that offsets count from.
  uint64_t origin(const protocol::TableSource &source) const;
  /// The variable or plain allocation that a byte of a table lies in; empty if there is none, or if the guard
  /// could fault on it where the kernel would not.
  AddressRange homeOf(const protocol::TableSource &source, uint64_t address);

  /// The host's half of the guard: the device can read the bytes that the variant has folded, and the kernel
  /// cannot write them. If so, it also gives the parameters for the variant's windows.
  bool suit(const protocol::Variant &variant, Choice &choice);

private:
  bool isSafe(const protocol::TableSource &source, AddressRange bytes);

  const VariantSupply &supply_;
  LaunchView &view_;
  /// Neighbouring pieces mostly share an allocation.
  Allocation lastHome_{};
};

} // namespace hone::runtime
