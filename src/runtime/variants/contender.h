#pragma once

#include "runtime/variants/thread_list_memory.h"
#include "runtime/variants/variant_supply.h"

namespace hone::runtime {

/// One form of a variant in one context, or the generic kernel.
class Contender {
public:
  /// The plain form and the generic kernel have no parts.
  Contender(const VariantSupply &supply, protocol::Form form);

  const std::string &name() const { return form_.name; }

  /// Loads it and gets its memory. Returns false if that has to wait for a safe point.
  bool makeReady(const LaunchView &view);
  bool spillsMoreThan(const LoadedVariant &plain) const;
  void releaseMemory() { list_.release(supply_.services); }

  /// Nothing if it cannot serve this launch. `plain` is ready for it.
  std::optional<Choice> choiceFor(const LaunchView &view, const LoadedVariant &plain);

  Stopwatch watch;

private:
  bool isReady() const;
  bool keepsMeaningOf(const HoneLaunch &launch) const;

  const VariantSupply &supply_;
  protocol::Form form_;
  const bool isGeneric_;
  std::vector<std::shared_ptr<const Loader::Module>> modules_;
  std::vector<LoadedVariant> parts_;
  bool broken_ = false;
  /// For a second part with a list, the blocks that fill the device.
  unsigned residentBlocks_ = 0;
  ThreadListMemory list_;
};

} // namespace hone::runtime
