#include "runtime/variants/variant_supply.h"

#include "protocol/naming.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::runtime {

using State = Candidate::State;

VariantSupply::VariantSupply(const Services &services, CUfunction generic, protocol::KernelSummary kernel,
                             std::string_view image)
    : services(services), summary(std::move(kernel)), name(protocol::identifyEntry(summary.name).name),
      device(services.driver, generic, summary),
      kernelKey(services.queue.kernelKey(summary, device.deviceArch())), image_(image) {}

void VariantSupply::order(Candidate &candidate, const LaunchView &view, const std::string &cacheKey,
                          protocol::TableBytes snapshot) const {
  log("{}: compiling for {}{}", name, snapshot.empty() ? "" : "its data and ",
      protocol::describeFacts(summary.slots, candidate.variant.facts));
  protocol::VariantRequest request = requestFor(candidate.variant.facts, view);
  request.snapshot = std::move(snapshot);
  candidate.job = submit(std::move(request), cacheKey);
  candidate.state = State::Compiling;
}

std::shared_ptr<CompileJob> VariantSupply::orderTunedForms(const protocol::Facts &facts,
                                                           const LaunchView &view,
                                                           const std::string &cacheKey) const {
  log("{}: tuning the variant for {}", name, protocol::describeFacts(summary.slots, facts));
  protocol::VariantRequest request = requestFor(facts, view);
  request.sharedBytes = device.sharedBytes(view.launch);
  request.tunes = true;
  request.form = services.form;
  return submit(std::move(request), cacheKey);
}

protocol::VariantRequest VariantSupply::requestFor(const protocol::Facts &facts,
                                                   const LaunchView &view) const {
  const dim3 &grid = view.launch.config.gridDim;
  return {.kernel = summary,
          .facts = facts,
          .deviceArch = device.deviceArch(),
          .multiprocessors = static_cast<unsigned>(device.multiprocessors()),
          .image = std::string(image_),
          .blockThreads = static_cast<unsigned>(volume(view.launch.config.blockDim)),
          .grid = {grid.x, grid.y, grid.z}};
}

std::shared_ptr<CompileJob> VariantSupply::submit(protocol::VariantRequest request,
                                                  const std::string &cacheKey) const {
  auto job = std::make_shared<CompileJob>();
  job->request = std::move(request);
  job->kernelKey = cacheKey;
  services.queue.submit(job);
  if (services.eager)
    job->done.wait(false);
  return job;
}

void VariantSupply::collect(Candidate &candidate) const {
  if (candidate.state != State::Compiling || !candidate.job->done)
    return;
  candidate.state = State::Failed;
  if (candidate.job->result)
    accept(candidate, std::move(*candidate.job->result));
  candidate.job.reset();
}

void VariantSupply::takeFromCache(Candidate &candidate, protocol::Variant variant) const {
  log("{}: found {} in the cache", name, protocol::identifyEntry(variant.entryName).variant);
  accept(candidate, std::move(variant));
}

void VariantSupply::accept(Candidate &candidate, protocol::Variant variant) const {
  const bool fits = variant.facts == candidate.variant.facts &&
                    variant.extents.size() == summary.slots.size() &&
                    variant.windows.size() <= protocol::maxWindows;
  candidate.state = fits ? State::Compiled : State::Failed;
  if (fits)
    candidate.variant = std::move(variant);
}

bool VariantSupply::load(Candidate &candidate) const {
  if (candidate.state != State::Compiled)
    return false;
  protocol::Variant &variant = candidate.variant;
  if (!candidate.module)
    candidate.module = services.loader.load({variant.entryName, std::move(variant.fatbin)});
  if (candidate.module->isPending())
    return false;
  const std::string label = protocol::identifyEntry(variant.entryName).variant;
  try {
    candidate.loaded = device.adopt(*candidate.module);
    if (!services.eager && candidate.loaded.localBytes > device.localBytes())
      fail("it spills more than the generic kernel");
    candidate.state = State::Loaded;
    log("{}: loaded {} ({} registers) for {}{}", name, label, candidate.loaded.registers,
        protocol::describeFacts(summary.slots, variant.facts),
        protocol::describeTables(summary, variant.tables));
  } catch (const Error &error) {
    candidate.state = State::Failed;
    log("{}: not using {}: {}", name, label, error.what());
  }
  return true;
}

} // namespace hone::runtime
