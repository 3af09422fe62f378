#include "tune/run/target.h"

#include "tune/run/driver.h"
#include "tune/run/worker.h"

#include <unistd.h>

namespace hone::tune {
namespace {

/// The name and attributes of this rank's GPU, or null for the emulator.
Value describeGpu(const std::string &device, const Spec &spec, const Rank &rank) {
  if (rank.index != 0)
    close(STDERR_FILENO);
  if (measure::chooseDevice(device) == measure::Device::Emulator)
    return {};
  const Driver driver(measure::Device::Gpu);
  int count = 0;
  driver.call(driver.deviceGetCount, &count);
  // A spec that names the first GPU, as most do, should not make all ranks queue for it.
  const int index = spec.deviceIndex && rank.localCount == 1 ? *spec.deviceIndex : rank.localIndex % count;
  if (index >= count)
    fail("KernelSpecification.Device.DeviceId is {}, but there are {} GPUs", index, count);
  CUdevice handle = 0;
  driver.call(driver.deviceGet, &handle, index);
  std::array<char, 256> name{};
  driver.call(driver.deviceGetName, name.data(), name.size() - 1, handle);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.call(driver.deviceGetAttribute, &value, which, handle);
    return value;
  };
  return {{"index", index},
          {"name", name.data()},
          {"arch", 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)},
          {"multiprocessors", attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
          {"threads", attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)},
          {"blocks", attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)},
          {"shared", attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)},
          {"clock", attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)},
          {"memoryClock", attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)},
          {"bus", attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)}};
}

Target gpuTarget(const Value &gpu, const Rank &rank) {
  gpu::Device model = gpu::modelOfDevice(gpu["arch"], gpu["multiprocessors"]);
  if (rank.index == 0 && gpu::productNamed(model.product).capability() != model.capability())
    fmt::print(stderr, "hone: the model knows no GPU of sm_{}, and takes the caches of the {}\n",
               model.capability(), model.product);
  const auto take = [&](unsigned &limit, const char *name) {
    limit = gpu[name] > 0 ? gpu[name].get<unsigned>() : limit;
  };
  take(model.architecture.capacity.threads, "threads");
  take(model.architecture.capacity.blocks, "blocks");
  take(model.architecture.capacity.sharedBytes, "shared");
  take(model.clockKilohertz, "clock");
  take(model.memoryClockKilohertz, "memoryClock");
  take(model.memoryBusBits, "bus");
  return {measure::Device::Gpu, gpu["index"], gpu["name"], model};
}

const gpu::Device &modelledGpu(const std::string &option, const Spec &spec, const Rank &rank) {
  if (const gpu::Device *named = option.empty() ? gpu::productInEnvironment() : &gpu::productNamed(option))
    return *named;
  const std::string arch = spec.arch ? fmt::format("sm_{}", spec.arch) : "";
  if (const gpu::Device *named = gpu::findProduct(spec.deviceName))
    return *named;
  const gpu::Device *ofArch = gpu::findProduct(arch);
  const gpu::Device &device = ofArch ? *ofArch : gpu::defaultProduct();
  if (rank.index == 0 && (!spec.deviceName.empty() || (spec.arch && !ofArch)))
    fmt::print(
        stderr,
        "hone: the model does not know the spec's GPU '{}', and tunes for the {}; --gpu names another\n",
        spec.deviceName.empty() ? arch : spec.deviceName, device.product);
  return device;
}

} // namespace

Target chooseTarget(const std::string &device, const std::string &gpu, const Spec &spec, const Rank &rank) {
  if (!gpu.empty() && device == "gpu")
    fail("--gpu names a GPU for the emulator to stand in for; leave it out with --device=gpu");
  const std::string wanted = !gpu.empty() && device == "auto" ? "emulator" : device;
  const Value found = Value::parse(Worker([&] { return describeGpu(wanted, spec, rank).dump(); }).answer());
  if (!found.is_null())
    return gpuTarget(found, rank);
  const gpu::Device &model = modelledGpu(gpu, spec, rank);
  return {measure::Device::Emulator, 0, std::string(model.product), model};
}

} // namespace hone::tune
