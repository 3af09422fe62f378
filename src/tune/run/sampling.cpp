#include "tune/run/sampling.h"

#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/launch.h"
#include "protocol/messages.h"
#include "support/arithmetic.h"

#include <fmt/ranges.h>

#include <chrono>
#include <unistd.h>

namespace hone::tune {
namespace {

using namespace emulator;

constexpr Sampling sampling{.counted = 500'000};
constexpr size_t heapBytes = 8 << 20;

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
      memory_.registerRange(start, roundUp(view.bytes.size(), getpagesize()), /*isOfDevice=*/true);
      buffers_.push_back(std::move(view));
    }
    if (kernel_->usesHeap)
      heap_.emplace(memory_.allocate(heapBytes, Allocation::Kind::Heap));
  }

  Outcome run() {
    model::Profile profile{
        .blocks = shape_.blocks(), .threads = shape_.threads(), .sharedBytes = sharedBytes()};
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
             .residentBlocks =
                 uint64_t{std::max(profile.residentBlocksOn(device_), 1U)} * device_.multiprocessors,
             .measured = true,
             .sampling = sampling},
            output);
    profile.work = output.measurements.work;
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    return {.profile = profile, .emulationSeconds = seconds.count() / output.partRun};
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
};

} // namespace

Outcome sample(const Spec &spec, const KernelCode &code, const Shape &shape, const gpu::Device &device) {
  setenv("HONE_EMULATOR_THREADS", "1", 1);
  try {
    Outcome outcome = Sampler(spec, code, shape, device).run();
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
