#include "runtime/variants/contender.h"

#include "support/error.h"
#include "support/log.h"

#include <algorithm>

namespace hone::runtime {

Contender::Contender(const VariantSupply &supply, protocol::Form form)
    : supply_(supply), form_(std::move(form)), isGeneric_(form_.name == protocol::forms::generic) {}

bool Contender::isReady() const {
  return !broken_ && parts_.size() == form_.parts.size() && (!form_.recordBytes || list_.isAllocated());
}

bool Contender::makeReady(const LaunchView &view) {
  if (broken_ || isReady())
    return true;
  for (protocol::Part &part : std::span(form_.parts).subspan(modules_.size()))
    modules_.push_back(supply_.services.loader.load(std::move(part)));
  if (form_.recordBytes)
    list_.request(supply_.services, view.launch, form_.recordBytes);
  if (list_.isPending() || std::ranges::any_of(modules_, &Loader::Module::isPending))
    return false;
  try {
    for (const auto &module : std::span(modules_).subspan(parts_.size()))
      parts_.push_back(supply_.device.adopt(*module));
    if (form_.recordBytes) {
      residentBlocks_ = supply_.device.residentBlocks(parts_.back().function, view.launch);
      if (!residentBlocks_ || !list_.isAllocated())
        fail("its list would take too much memory");
    }
  } catch (const Error &error) {
    broken_ = true;
    log("{}: not using the form '{}': {}", supply_.name, form_.name, error.what());
  }
  return true;
}

bool Contender::spillsMoreThan(const LoadedVariant &plain) const {
  return std::ranges::any_of(parts_,
                             [&](const LoadedVariant &part) { return part.localBytes > plain.localBytes; });
}

/// The parts have been prepared for the launch.
bool Contender::keepsMeaningOf(const HoneLaunch &launch) const {
  const auto [axis, factor] = form_.coarsening;
  if (parts_.size() == 1 && factor == 1)
    return true;
  // Attributes such as a cluster or an early start speak of the program's own grid.
  if (launch.cooperative || launch.config.numAttrs)
    return false;
  // Another thread's launch could come between the parts, and see half of the kernel's work.
  if (parts_.size() > 1)
    return !supply_.services.activity.hasSeveralThreads();
  return parts_.front().clusterWidth == 0 && along(launch.config.gridDim, axis) % factor == 0;
}

std::optional<Choice> Contender::choiceFor(const LaunchView &view, const LoadedVariant &plain) {
  if (form_.parts.empty())
    return Choice{.function = isGeneric_ ? nullptr : plain.function};
  const auto prepare = [&](LoadedVariant &part) { return supply_.device.prepare(part, view.launch); };
  if (!isReady() || !std::ranges::all_of(parts_, prepare) || !keepsMeaningOf(view.launch))
    return std::nullopt;
  Choice choice{.function = parts_.front().function,
                .second = parts_.size() > 1 ? parts_.back().function : nullptr,
                .secondBlocks = static_cast<unsigned>(
                    std::min<uint64_t>(residentBlocks_, volume(view.launch.config.gridDim))),
                .coarsening = form_.coarsening};
  if (form_.recordBytes && !list_.lendTo(supply_.services.driver, view.launch, choice))
    return std::nullopt;
  return choice;
}

} // namespace hone::runtime
