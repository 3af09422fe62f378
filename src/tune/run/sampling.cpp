#include "tune/run/sampling.h"

#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/launch.h"
#include "protocol/messages.h"
#include "support/arithmetic.h"

#include <fmt/ranges.h>

#include <chrono>
#include <numbers>
#include <unistd.h>

namespace hone::tune {
namespace {

using namespace emulator;

/// Blocks are added until either is reached.
constexpr uint64_t maxBlocks = 32, enoughInstructions = 500'000;
/// For a kernel whose blocks wait for earlier ones.
constexpr uint64_t leadingBlocks = 8;
constexpr size_t heapBytes = 8 << 20, sectorBytes = 32;

/// Each block once, from the middle, and spread evenly however early one stops.
std::vector<uint64_t> spreadBlocks(const Shape &shape) {
  const uint64_t blocks = shape.blocks();
  const auto &[x, y, z] = shape.grid;
  auto step = static_cast<uint64_t>(static_cast<double>(blocks) / std::numbers::phi);
  while (std::gcd(step, blocks) != 1)
    ++step;
  std::vector<uint64_t> indices{(uint64_t{z / 2} * y + y / 2) * x + x / 2};
  while (indices.size() < std::min(blocks, maxBlocks))
    indices.push_back((indices.back() + step) % blocks);
  return indices;
}

model::Workload scaled(model::Workload work, double factor) {
  model::UnitLoad &units = work.units;
  for (double *amount : {&units.issued, &units.singlePrecision, &units.doublePrecision, &units.special,
                         &units.logic, &units.shuffles, &work.allBlocks.cycles, &work.allBlocks.misses})
    *amount *= factor;
  for (uint64_t *count :
       {&work.wavefronts, &work.accesses, &work.waits, &work.l2SectorsRead, &work.l2SectorsWritten})
    *count = std::llround(static_cast<double>(*count) * factor);
  return work;
}

class Sampler {
public:
  Sampler(const Spec &spec, const KernelCode &code, const Shape &shape, const gpu::Device &device)
      : shape_(shape), device_(device), program_({code.ptx}, memory_), entry_(*program_.find(code.entry)),
        kernel_(buildKernel(program_, entry_, device.capability())), parameters_(kernel_->parameterBytes) {
    checkFit();
    auto parameter = kernel_->parameters.begin();
    for (const Argument &argument : spec.arguments.list) {
      Buffer::View view = argument.data.copy();
      if (const auto variable = code.variables.find(&argument); variable != code.variables.end())
        std::ranges::copy(view.bytes, program_.find(variable->second)->storage.begin());
      if (argument.passing == Argument::Passing::Nothing || parameter == kernel_->parameters.end())
        continue;
      std::byte *start = view.bytes.data(), *place = &parameters_[parameter++->offset];
      if (argument.passing == Argument::Passing::Value) {
        std::ranges::copy(view.bytes, place);
        continue;
      }
      std::memcpy(place, static_cast<const void *>(&start), sizeof(void *));
      // A GPU forgives a read just past the end, and it is not the score's job to judge it.
      memory_.registerRange(start, roundUp(view.bytes.size(), getpagesize()));
      buffers_.push_back(std::move(view));
    }
    if (kernel_->usesHeap)
      heap_.emplace(memory_.allocate(heapBytes, Allocation::Kind::Heap));
  }

  void run(std::span<const uint64_t> blocks) {
    const auto start = std::chrono::steady_clock::now();
    LaunchOutput output;
    runGrid({.kernel = *kernel_,
             .device = device_,
             .memory = memory_,
             .heap = heap_ ? &*heap_ : nullptr,
             .grid = shape_.grid,
             .block = shape_.block,
             .dynamicSharedBytes = static_cast<uint32_t>(shape_.sharedBytes),
             .parameters = parameters_,
             .residentBlocks = blocks.size(),
             .measured = true,
             .sample = blocks},
            output);
    counted_.merge(output.measurements);
    blocksRun_ += blocks.size();
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  bool hasEnough() const { return counted_.counters.warpInstructions >= enoughInstructions; }

  Outcome outcome() const {
    const double factor = static_cast<double>(shape_.blocks()) / static_cast<double>(blocksRun_);
    model::Profile profile{scaled(counted_.work, factor), shape_.blocks(), shape_.threads(), sharedBytes()};
    // A few blocks do not show what others share with them, but a buffer comes from DRAM only once.
    for (const Buffer::View &buffer : buffers_) {
      const auto sectorsOf = [&](const SectorSet &touched) {
        return std::min<uint64_t>(divideRoundingUp(buffer.bytes.size(), sectorBytes),
                                  std::llround(static_cast<double>(touched.countIn(buffer.bytes)) * factor));
      };
      profile.work.dramSectorsRead += sectorsOf(counted_.read);
      profile.work.dramSectorsWritten += sectorsOf(counted_.written);
    }
    return {.profile = profile, .emulationSeconds = seconds_ * factor};
  }

private:
  uint64_t sharedBytes() const { return kernel_->staticSharedBytes + shape_.sharedBytes; }

  void checkFit() const {
    const ptx::Function &function = *entry_.function;
    if (kernel_->staticSharedBytes > gpu::Architecture::sharedPerBlock ||
        sharedBytes() > device_.architecture.capacity.sharedPerBlockOptIn())
      throw Rejection(Validity::Unfit, fmt::format("it needs {} bytes of shared memory", sharedBytes()));
    if ((function.maxThreads && volumeOf(*function.maxThreads) < shape_.threads()) ||
        (function.requiredThreads && *function.requiredThreads != shape_.block))
      throw Rejection(Validity::Unfit, "its block is outside the kernel's launch bounds");
    if (function.requiredCluster || function.needsCluster)
      throw Rejection(Validity::Unknown, "clusters are not sampled");
  }

  const Shape &shape_;
  const gpu::Device &device_;
  std::vector<Buffer::View> buffers_;
  DeviceMemory memory_;
  Program program_;
  const Symbol &entry_;
  const std::unique_ptr<Kernel> kernel_;
  std::vector<std::byte> parameters_;
  std::optional<DeviceHeap> heap_;
  Measurements counted_;
  uint64_t blocksRun_ = 0;
  double seconds_ = 0;
};

Outcome sampleBlocks(const Spec &spec, const KernelCode &code, const Shape &shape,
                     const gpu::Device &device) {
  try {
    Sampler sampler(spec, code, shape, device);
    for (const uint64_t &block : spreadBlocks(shape))
      if (!sampler.hasEnough())
        sampler.run({&block, 1});
    return sampler.outcome();
  } catch (const Fault &fault) {
    if (fault.kind != Fault::Kind::Deadlock)
      throw;
  }
  Sampler sampler(spec, code, shape, device);
  std::vector<uint64_t> leading(std::min(shape.blocks(), leadingBlocks));
  std::iota(leading.begin(), leading.end(), 0);
  sampler.run(leading);
  return sampler.outcome();
}

} // namespace

Outcome sample(const Spec &spec, const KernelCode &code, const Shape &shape, const gpu::Device &device) {
  setenv("HONE_EMULATOR_THREADS", "1", 1);
  try {
    Outcome outcome = sampleBlocks(spec, code, shape, device);
    outcome.digest =
        protocol::digestOf(fmt::format("{} {} {} {}", code.ptx, shape.grid, shape.block, shape.sharedBytes));
    outcome.compileSeconds = code.compileSeconds;
    return outcome;
  } catch (const Rejection &) {
    throw;
  } catch (const Fault &fault) {
    throw Rejection(fault.kind == Fault::Kind::Deadlock ? Validity::Timeout : Validity::RuntimeError,
                    fault.what());
  } catch (const Error &error) {
    throw Rejection(Validity::Unknown, error.what());
  }
}

} // namespace hone::tune
