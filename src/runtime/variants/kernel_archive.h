#pragma once

#include "runtime/variants/resources.h"

namespace hone::runtime {

/// One kernel's entries in the cache, for one kind of device, and behind those what HONE_VARIANTS has for it.
class KernelArchive final : public Archive {
public:
  KernelArchive(const ContextResources &context, const protocol::KernelSummary &kernel, unsigned deviceArch,
                unsigned multiprocessors);

  std::optional<protocol::Variant> findVariant(const protocol::Facts &facts) override;
  std::vector<protocol::Variant> recentVariants(VariantKind kind) override;
  void noteUse(const protocol::Assumptions &assumed) override;
  void removeVariant(const protocol::Assumptions &assumed) override;
  std::optional<protocol::TunedForms> findTunedForms(const protocol::Assumptions &assumed) override;
  std::optional<protocol::Verdict> findVerdict(const protocol::Assumptions &assumed) override;
  void store(protocol::Verdict verdict) override;

  void removeAllVariants() const;

  const CacheKeys keys;

private:
  std::optional<std::string> verdictKey(const protocol::Assumptions &assumed) const;
  const protocol::Variant *findShipped(const protocol::Assumptions &assumed) const;

  const cache::Cache &cache_;
  const std::string clock_, device_;
  std::vector<const protocol::Variant *> shippedVariants_;
  std::vector<const protocol::Verdict *> shippedVerdicts_;
};

/// Only at a safe point.
void preloadForms(Loader &loader, std::span<const protocol::Form> forms);

/// Has what is shipped loaded, and what earlier runs of the program have used, as there may be no later safe
/// point.
void preloadArchive(ContextResources &context, unsigned deviceArch);

} // namespace hone::runtime
