#include "cli/kernel_account.h"

#include "gpu/occupancy.h"
#include "protocol/messages.h"
#include "protocol/naming.h"
#include "support/arithmetic.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

#include <fmt/ranges.h>
#include <numeric>
#include <set>
#include <unistd.h>

namespace hone::cli {
namespace {

std::string section(std::string_view title, const protocol::Remarks &remarks) {
  std::string text;
  // Inlining and unrolling make copies of a line.
  std::set<std::pair<std::string, std::string>> told;
  for (const protocol::Remark &remark : remarks) {
    if (!told.emplace(remark.text, remark.line).second)
      continue;
    text += fmt::format("  {:<10} {}{}\n", text.empty() ? title : "", remark.text,
                        remark.line.empty() ? "" : " (" + remark.line + ")");
    if (remark.isRefusal())
      text += fmt::format("  {:<10}   cure: {}\n", "", remark.cure);
  }
  return text;
}

protocol::Remarks describeResources(const gpu::KernelResources &resources) {
  std::string text = std::to_string(resources.registers);
  if (resources.stackBytes)
    text +=
        fmt::format(", and {} bytes of stack, with {} of spills", resources.stackBytes, resources.spillBytes);
  return {{text}};
}

protocol::Remarks describeOccupancy(const gpu::KernelResources &resources, const AssumedLaunch &launch) {
  const gpu::Capacity &capacity = launch.architecture.capacity;
  const uint64_t shared = resources.sharedBytes + launch.dynamicSharedBytes;
  const auto blocksWith = [&](unsigned registers, uint64_t bytes) {
    return gpu::residentBlocks(launch.architecture, {launch.threads, registers, bytes});
  };
  const unsigned blocks = blocksWith(resources.registers, shared);
  const uint64_t threads = blocks * roundUp(launch.threads, gpu::Architecture::warpSize);
  protocol::Remarks remarks = {
      {fmt::format("{}%: {} {} of {} threads on each multiprocessor of {}", 100 * threads / capacity.threads,
                   blocks, blocks == 1 ? "block" : "blocks", launch.threads, launch.gpuName)}};
  if (blocks == blocksWith(0, 0)) {
    if (threads < capacity.threads)
      remarks.push_back(
          {blocks == capacity.blocks
               ? "limited by the number of blocks; larger ones would fill it"
               : fmt::format("limited by the block's size, which does not divide {}", capacity.threads)});
    return remarks;
  }
  // Each resource is told of alone, as both may limit it at once.
  if (const auto fewer = gpu::nextRegisterStep(launch.architecture, {launch.threads, resources.registers});
      fewer && blocksWith(resources.registers, 0) == blocks)
    remarks.push_back(
        {fmt::format("limited by registers; {} would allow {}", *fewer, blocksWith(*fewer, 0))});
  if (const auto less = gpu::nextSharedStep(launch.architecture, {launch.threads, 0, shared});
      less && blocksWith(0, shared) == blocks)
    remarks.push_back({fmt::format("limited by {} bytes of shared memory; {} would allow {}", shared, *less,
                                   blocksWith(0, *less))});
  return remarks;
}

/// Pointers are aligned and apart, a thread's index fits an int, and of other numbers nothing is known.
protocol::Facts usualFacts(const protocol::KernelSummary &kernel) {
  protocol::Facts facts(kernel.slots.size());
  for (size_t slot = 0; slot < facts.size(); ++slot)
    if (kernel.slots[slot].type == protocol::Slot::Type::Pointer)
      facts[slot] = {16, protocol::Fact::Kind::Aligned, static_cast<uint8_t>(slot)};
    else if (kernel.slots[slot].place.source == protocol::Place::Source::Grid)
      facts[slot] = protocol::smallGrid;
  return facts;
}

protocol::Remarks reviewForms(const protocol::CompileRequest &asked) {
  const MemoryFile request(protocol::encode(asked)), answer;
  if (runProcess(
          {.arguments = {installPrefix() / "bin/hone-jit"},
           .descriptors = {{STDIN_FILENO, request.descriptor()}, {STDOUT_FILENO, answer.descriptor()}}}) != 0)
    fail("hone-jit cannot make a variant of {}", protocol::identifyEntry(asked.kernel.name).name);
  protocol::Remarks remarks;
  for (auto [recipe, outcome, remark] : protocol::decode<protocol::CompileAnswer>(answer.read()).reviews) {
    remark.text = fmt::format("{} '{}': {}", remark.isRefusal() ? "no form" : "form", recipe, remark.text);
    remarks.push_back(std::move(remark));
  }
  return remarks;
}

protocol::Remarks describeSplits(const protocol::ModuleExplanation &module,
                                 const protocol::KernelSummary &kernel, const gpu::KernelResources &resources,
                                 const AssumedLaunch &launch) {
  if (!kernel.refusal.empty())
    return {};
  if (!gpu::isLimitedByRegisters(
          launch.architecture,
          {launch.threads, resources.registers, resources.sharedBytes + launch.dynamicSharedBytes},
          resources.stackBytes))
    return {{"none is needed: registers do not limit it"}};
  const protocol::Remarks remarks = reviewForms(
      {.kernel = kernel,
       .assumed = {usualFacts(kernel)},
       .deviceArch = launch.architecture.capability,
       .image = module.image,
       .launch = {.block = {launch.threads, 1, 1}, .dynamicSharedBytes = launch.dynamicSharedBytes}});
  return remarks.empty() ? protocol::Remarks{{"none is needed: registers do not limit its variants"}}
                         : remarks;
}

/// About 16 million threads, over the axes that the kernel asks about.
protocol::TypicalLaunch largeLaunchOf(const protocol::KernelSummary &kernel, const AssumedLaunch &assumed) {
  const auto lastAxisOf = [&](protocol::Place::Source source) {
    uint32_t last = 0;
    for (const protocol::Slot &slot : kernel.slots)
      last = slot.place.source == source ? std::max(last, slot.place.index) : last;
    return last;
  };
  constexpr std::array<unsigned, 3> grids[] = {{65536, 1, 1}, {256, 256, 1}, {32, 64, 32}};
  protocol::TypicalLaunch launch{
      grids[lastAxisOf(protocol::Place::Source::Grid)], {assumed.threads, 1, 1}, assumed.dynamicSharedBytes};
  // The guard of a kernel's tables asks about all of the block's axes.
  const uint32_t last =
      lastAxisOf(kernel.tables.empty() ? protocol::Place::Source::Block : protocol::Place::Source::Grid);
  for (uint32_t axis = 0; axis < last; ++axis) {
    const unsigned size = std::gcd(launch.block[axis], last == 1 ? 16U : 8U);
    launch.block[axis + 1] = std::exchange(launch.block[axis], size) / size;
  }
  return launch;
}

protocol::Remarks describeSchedules(const protocol::ModuleExplanation &module,
                                    const protocol::KernelSummary &kernel, const AssumedLaunch &assumed) {
  if (!kernel.refusal.empty())
    return {};
  const protocol::TypicalLaunch launch = largeLaunchOf(kernel, assumed);
  protocol::Facts facts = usualFacts(kernel);
  for (size_t slot = 0; slot < facts.size(); ++slot)
    if (const protocol::Place &place = kernel.slots[slot].place;
        place.source != protocol::Place::Source::Parameter)
      facts[slot] = {
          (place.source == protocol::Place::Source::Grid ? launch.grid : launch.block)[place.index],
          protocol::Fact::Kind::Equals};
  protocol::CompileRequest request{.kernel = kernel,
                                   .assumed = {facts},
                                   .deviceArch = assumed.architecture.capability,
                                   .multiprocessors = assumed.multiprocessors,
                                   .image = module.image,
                                   .launch = launch,
                                   .round = protocol::Round::Explaining};
  protocol::Remarks remarks = reviewForms(request);
  if (std::ranges::count(remarks, protocol::DeviceOptions::reorderingCure, &protocol::Remark::cure)) {
    auto image = protocol::decode<protocol::ModuleImage>(module.image);
    image.options.reordersAtomics = true;
    request.image = protocol::encode(image);
    const protocol::Remarks reordered = reviewForms(request);
    remarks.push_back({"with --hone-reorder-atomics, " + (reordered.empty() || reordered.front().isRefusal()
                                                              ? "none is expected to gain"
                                                              : reordered.front().text)});
  }
  const bool gains = !remarks.empty() && !remarks.front().isRefusal();
  remarks.insert(remarks.begin(),
                 {fmt::format("{}for a grid of {} and blocks of {}", gains ? "" : "none is expected to gain ",
                              fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"))});
  return remarks;
}

} // namespace

std::string accountFor(const protocol::ModuleExplanation &module, const protocol::KernelExplanation &kernel,
                       const gpu::KernelResources &resources, const AssumedLaunch &launch) {
  return fmt::format("{} ({})\n", protocol::identifyEntry(kernel.summary.name).name, kernel.line) +
         section("registers", describeResources(resources)) +
         section("occupancy", describeOccupancy(resources, launch)) + section("calls", kernel.calls) +
         section("variants", kernel.variants) + section("arguments", kernel.arguments) +
         section("tables", kernel.tables) +
         section("splits", describeSplits(module, kernel.summary, resources, launch)) +
         section("schedules", describeSchedules(module, kernel.summary, launch));
}

} // namespace hone::cli
