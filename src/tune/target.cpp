#include "tune/target.h"

#include "gpu/products.h"
#include "support/environment.h"
#include "tune/driver.h"
#include "tune/worker.h"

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
  HONE_DRIVER_CALL(driver, cuDeviceGetCount, &count);
  // A spec that names the first GPU, as most do, should not make all ranks queue for it.
  const int index = spec.deviceIndex && rank.localCount == 1 ? *spec.deviceIndex : rank.localIndex % count;
  if (index >= count)
    fail("KernelSpecification.Device.DeviceId is {}, but there are {} GPUs", index, count);
  CUdevice handle = 0;
  HONE_DRIVER_CALL(driver, cuDeviceGet, &handle, index);
  std::array<char, 256> name{};
  HONE_DRIVER_CALL(driver, cuDeviceGetName, name.data(), name.size() - 1, handle);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    HONE_DRIVER_CALL(driver, cuDeviceGetAttribute, &value, which, handle);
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

Target gpuTarget(const Value &gpu) {
  gpu::DeviceLimits limits = gpu::nearestDevice(gpu["arch"]);
  const auto take = [&](unsigned &limit, const char *name) {
    limit = gpu[name] > 0 ? gpu[name].get<unsigned>() : limit;
  };
  take(limits.multiprocessors, "multiprocessors");
  take(limits.threadsPerMultiprocessor, "threads");
  take(limits.blocksPerMultiprocessor, "blocks");
  take(limits.sharedPerMultiprocessor, "shared");
  take(limits.clockKilohertz, "clock");
  take(limits.memoryClockKilohertz, "memoryClock");
  take(limits.memoryBusBits, "bus");
  return {measure::Device::Gpu, gpu["index"], gpu["name"], gpu["arch"], limits};
}

const gpu::DeviceLimits &modelledGpu(const std::string &option, const Spec &spec) {
  const std::string wanted = option.empty() ? environmentValue("HONE_EMULATOR_ARCH").value_or("") : option;
  if (!wanted.empty())
    return gpu::productNamed(wanted);
  for (const std::string &hint : {spec.deviceName, fmt::format("sm_{}", spec.arch)})
    if (const gpu::DeviceLimits *device = gpu::findProduct(hint))
      return *device;
  return gpu::knownDevices().back();
}

} // namespace

Target chooseTarget(const std::string &device, const std::string &gpu, const Spec &spec, const Rank &rank) {
  if (!gpu.empty() && device == "gpu")
    fail("--gpu names a GPU for the emulator to stand in for; leave it out with --device=gpu");
  const std::string wanted = !gpu.empty() && device == "auto" ? "emulator" : device;
  const Value found = Value::parse(Worker([&] { return describeGpu(wanted, spec, rank).dump(); }).answer());
  if (!found.is_null())
    return gpuTarget(found);
  const gpu::DeviceLimits &limits = modelledGpu(gpu, spec);
  return {measure::Device::Emulator, 0, std::string(limits.product), limits.arch, limits};
}

} // namespace hone::tune
