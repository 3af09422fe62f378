#include "runtime/plans/loaded_plan.h"

#include "protocol/naming.h"
#include "runtime/guards/table_places.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::runtime {
namespace {

using ArgumentKind = protocol::ExtraArgument::Kind;
using TermKind = protocol::Formula::Kind;

bool isInScratch(const protocol::ExtraArgument &argument) {
  return argument.kind == ArgumentKind::Scratch || argument.kind == ArgumentKind::Counter ||
         argument.kind == ArgumentKind::NextCounter;
}

/// No device has so much, and a plan's parts can be added up without overflow.
uint64_t sizeOfPart(uint64_t bytes) {
  return roundUp(std::min(bytes, uint64_t{1} << 60), ScratchMemory::alignment);
}

} // namespace

LoadedPlan::LoadedPlan(const DeviceKernel &generic, const protocol::KernelSummary &summary,
                       DeviceContext &context, protocol::LaunchPlan plan)
    : generic_(generic), summary_(summary), context_(context), plan_(std::move(plan)),
      usesScratch_(std::ranges::any_of(plan_.arguments, isInScratch)),
      scratch_(context.driver, context.memory) {}

bool LoadedPlan::load() {
  if (isLoaded())
    return true;
  if (plan_.kernels.size() > protocol::LaunchPlan::maxKernels ||
      plan_.arguments.size() > protocol::LaunchPlan::maxArguments)
    fail("its plan has too many kernels or arguments");
  for (protocol::PlannedKernel &kernel : std::span(plan_.kernels).subspan(modules_.size()))
    modules_.push_back(context_.loader.load({kernel.entryName, std::move(kernel.fatbin)}));
  if (!context_.features.isKnown() || std::ranges::any_of(modules_, &Loader::Module::isPending))
    return false;
  for (const auto &[isNeeded, feature] : {std::pair{true, Feature::Variants},
                                          {!summary_.variables.empty(), Feature::Variables},
                                          {!plan_.bankVariables.empty(), Feature::ConstantBanks}})
    if (isNeeded && !context_.features.has(feature))
      fail("the self-test has switched off {}; see hone doctor", nameOf(feature));
  for (size_t i = 0; i < modules_.size(); ++i)
    kernels_.push_back({generic_.adopt(*modules_[i]), plan_.kernels[i].shape != protocol::LaunchShape()});
  for (const uint32_t variable : plan_.bankVariables) {
    const AddressRange own =
        variableOf(context_.driver, kernels_[0].loaded.function, summary_.variables.at(variable));
    copies_.push_back({own.begin, generic_.variables()[variable].begin, own.size()});
  }
  return true;
}

/// A new stream may have the handle of one that was destroyed while its work was still running, but not its
/// id.
bool LoadedPlan::servesStreamOf(const LaunchView &view) {
  unsigned long long id = 0;
  return !view.isInGraph && context_.driver.streamGetId(view.launch.config.stream, &id) == CUDA_SUCCESS &&
         stream_.emplace(stream_.value_or(id)) == id;
}

void LoadedPlan::releaseMemory(const LaunchView &view) {
  if (stream_ && servesStreamOf(view))
    scratch_.release(view.launch.config.stream);
}

int LoadedPlan::localBytes() const {
  int most = plan_.kernels.empty() ? generic_.localBytes() : 0;
  for (const Kernel &kernel : kernels_)
    most = std::max(most, kernel.loaded.localBytes);
  return most;
}

/// `kernel` and `planned` are given for a grid, once the block and the shared memory are known.
uint64_t LoadedPlan::evaluate(const protocol::Formula &formula, LaunchView &view, Kernel *kernel,
                              const KernelLaunch *planned) const {
  return formula.evaluate([&](const protocol::Formula::Term &term) -> uint64_t {
    if (term.kind == TermKind::Value)
      return view.read(term.place);
    if (term.kind == TermKind::BytesLeft)
      return TablePlaces(generic_, view).bytesLeft(term.place);
    if (term.kind == TermKind::BytesApart)
      return view.overlap.bytesApart(term.place, TablePlaces(generic_, view).bytesLeft(term.place));
    if (term.kind == TermKind::SharedBytes)
      return view.launch.config.dynamicSmemBytes;
    if (!kernel)
      return 0;
    auto &[threads, sharedBytes, blocks] = kernel->resident;
    if (threads != volume(planned->block) || sharedBytes != planned->sharedBytes)
      kernel->resident = {volume(planned->block), planned->sharedBytes, generic_.residentBlocks(*planned)};
    return blocks;
  });
}

uint64_t LoadedPlan::scratchBytes(LaunchView &view) const {
  uint64_t bytes = 0;
  for (const protocol::ExtraArgument &argument : plan_.arguments)
    if (argument.kind == ArgumentKind::Scratch)
      bytes += sizeOfPart(evaluate(argument.formula, view));
  return bytes;
}

bool LoadedPlan::keepsMeaningOf(const HoneLaunch &launch) const {
  if (kernels_.size() <= 1 && std::ranges::none_of(kernels_, &Kernel::isReshaped))
    return true;
  // Attributes such as a cluster or an early start speak of the program's own grid. And another thread's
  // launch could come between two kernels, and see half of the work.
  return !launch.cooperative && !launch.config.numAttrs &&
         (kernels_.size() == 1 || !context_.activity.hasSeveralThreads());
}

bool LoadedPlan::meetsPreconditions(LaunchView &view) {
  for (const auto &[formula, otherwise] : plan_.preconditions)
    if (evaluate(formula, view) == 0) {
      if (!std::exchange(hasExplained_, true)) {
        const std::string &entry = plan_.kernels.front().entryName;
        log("{}: a launch cannot use {}: {}", protocol::shortNameOf(entry),
            protocol::identifyEntry(entry).variant, otherwise);
      }
      return false;
    }
  return true;
}

bool LoadedPlan::addKernel(size_t index, LaunchView &view, Dispatch &dispatch) {
  Kernel &kernel = kernels_[index];
  const cudaLaunchConfig_t &config = view.launch.config;
  KernelLaunch &planned = dispatch.kernels[dispatch.kernelCount++];
  planned = {kernel.loaded.function, config.gridDim, config.blockDim, config.dynamicSmemBytes};
  if (!kernel.isReshaped)
    return generic_.prepare(kernel.loaded, planned, view.launch);

  const protocol::LaunchShape &shape = plan_.kernels[index].shape;
  const auto sizesOf = [&](const protocol::LaunchShape::Axes &axes, Kernel *forGrid) {
    // CUDA takes no such size, so the plan is then turned down.
    const auto along = [&](size_t axis) {
      return static_cast<unsigned>(
          std::min<uint64_t>(evaluate(axes[axis], view, forGrid, &planned), UINT32_MAX));
    };
    return dim3(along(0), along(1), along(2));
  };
  planned.block = sizesOf(shape.block, nullptr);
  planned.sharedBytes = evaluate(shape.sharedBytes, view);
  // The driver's count of resident blocks goes by the attributes that this sets.
  if (!generic_.prepare(kernel.loaded, planned, view.launch) || kernel.loaded.clusterWidth != 0)
    return false;
  planned.grid = sizesOf(shape.grid, &kernel);
  return isValidGrid(planned.grid);
}

bool LoadedPlan::addArguments(LaunchView &view, Dispatch &dispatch) {
  std::optional<ScratchMemory::Addresses> addresses;
  if (usesScratch_) {
    if (addresses = scratch_.addressesFor(scratchBytes(view), view.launch.config.stream); !addresses)
      return false;
    dispatch.made = addresses->launches;
  }
  const auto valueOf = [&](const protocol::ExtraArgument &argument) -> uint64_t {
    switch (argument.kind) {
    case ArgumentKind::Scratch:
      return std::exchange(addresses->start, addresses->start + sizeOfPart(evaluate(argument.formula, view)));
    case ArgumentKind::Counter:
      return addresses->counter;
    case ArgumentKind::NextCounter:
      return addresses->nextCounter;
    case ArgumentKind::MissFlag:
      return reinterpret_cast<uint64_t>(view.missFlag);
    case ArgumentKind::Number:
      break;
    }
    return evaluate(argument.formula, view);
  };
  for (const protocol::ExtraArgument &argument : plan_.arguments)
    dispatch.extras[dispatch.extraCount++] = valueOf(argument);
  return true;
}

std::optional<Dispatch> LoadedPlan::dispatch(LaunchView &view) {
  // A Dispatch is large, so it is made in the place that is returned.
  std::optional<Dispatch> dispatch(std::in_place);
  bool serves = isLoaded() && keepsMeaningOf(view.launch) &&
                (!view.isInGraph || kernels_.size() == 1 || kernels_.empty()) && meetsPreconditions(view);
  if (serves && hasState()) {
    view.limitRepeats(0);
    serves = servesStreamOf(view);
    if (!serves)
      view.whyGeneric =
          "its variant has a constant bank or memory of its own, and serves one stream and no graph";
    dispatch->copies = copies_;
  }
  for (size_t i = 0; serves && i < kernels_.size(); ++i)
    serves = addKernel(i, view, *dispatch);
  if (!serves || !addArguments(view, *dispatch))
    dispatch.reset();
  return dispatch;
}

} // namespace hone::runtime
