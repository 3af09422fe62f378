// The table of products, from NVIDIA's specifications and from what their drivers report.

#include "gpu/devices.h"

#include "support/environment.h"
#include "support/error.h"

#include <algorithm>
#include <cassert>
#include <string>

namespace hone::gpu {
namespace {

constexpr unsigned KiB = 1024, MiB = 1024 * KiB;
constexpr uint64_t GiB = uint64_t{1024} * MiB;

constexpr CacheSpeeds ofT4{.l2BytesPerCycle = 1024, .l2Latency = 160, .dramNanoseconds = 150};
constexpr CacheSpeeds ofA100{.l2BytesPerCycle = 2688, .l2Latency = 320, .dramNanoseconds = 290};
constexpr CacheSpeeds ofRtx3090{.l2BytesPerCycle = 1536, .l2Latency = 190, .dramNanoseconds = 150};
constexpr CacheSpeeds ofRtx4090{.l2BytesPerCycle = 2048, .l2Latency = 240, .dramNanoseconds = 120};
constexpr CacheSpeeds ofH100{.l2BytesPerCycle = 3328, .l2Latency = 300, .dramNanoseconds = 230};

/// Another product's speeds, for one whose own have not been measured. The L2 widens with the memory bus.
constexpr CacheSpeeds borrowed(CacheSpeeds speeds, double ratioOfBuses) {
  speeds.l2BytesPerCycle = static_cast<unsigned>(speeds.l2BytesPerCycle * ratioOfBuses);
  return speeds;
}

std::string lettersAndDigitsOf(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name)
    if (std::isalnum(c))
      plain += static_cast<char>(std::tolower(c));
  return plain;
}

std::string namesOfProducts() {
  std::string names;
  for (const Device &device : products())
    names += fmt::format("{}{} (sm_{})", names.empty() ? "" : ", ", device.product, device.capability());
  return names;
}

} // namespace

std::span<const Device> products() {
  static const Device table[] = {
      {.product = "T4",
       .architecture = architectureOf(75),
       .multiprocessors = 40,
       .clockKilohertz = 1590'000,
       .baseClockKilohertz = 585'000,
       .l2Bytes = 4 * MiB,
       .memoryBytes = 16 * GiB,
       .memoryClockKilohertz = 5001'000,
       .memoryBusBits = 256,
       .caches = ofT4},
      {.product = "RTX 2080 Ti",
       .architecture = architectureOf(75),
       .multiprocessors = 68,
       .clockKilohertz = 1545'000,
       .baseClockKilohertz = 1350'000,
       .l2Bytes = 5632 * KiB,
       .memoryBytes = 11 * GiB,
       .memoryClockKilohertz = 7000'000,
       .memoryBusBits = 352,
       .caches = borrowed(ofT4, 352.0 / 256)},
      {.product = "A100",
       .architecture = architectureOf(80),
       .multiprocessors = 108,
       .clockKilohertz = 1410'000,
       .baseClockKilohertz = 1095'000,
       .l2Bytes = 40 * MiB,
       .memoryBytes = 40 * GiB,
       .memoryClockKilohertz = 1215'000,
       .memoryBusBits = 5120,
       .caches = ofA100},
      {.product = "RTX 3090",
       .architecture = architectureOf(86),
       .multiprocessors = 82,
       .clockKilohertz = 1695'000,
       .baseClockKilohertz = 1395'000,
       .l2Bytes = 6 * MiB,
       .memoryBytes = 24 * GiB,
       .memoryClockKilohertz = 9751'000,
       .memoryBusBits = 384,
       .caches = ofRtx3090},
      {.product = "RTX 4090",
       .architecture = architectureOf(89),
       .multiprocessors = 128,
       .clockKilohertz = 2520'000,
       .baseClockKilohertz = 2235'000,
       .l2Bytes = 72 * MiB,
       .memoryBytes = 24 * GiB,
       .memoryClockKilohertz = 10501'000,
       .memoryBusBits = 384,
       .caches = ofRtx4090},
      {.product = "H100",
       .architecture = architectureOf(90),
       .multiprocessors = 132,
       .clockKilohertz = 1980'000,
       .baseClockKilohertz = 1590'000,
       .l2Bytes = 50 * MiB,
       .memoryBytes = 80 * GiB,
       .memoryClockKilohertz = 2619'000,
       .memoryBusBits = 5120,
       .caches = ofH100},
      {.product = "B200",
       .architecture = architectureOf(100),
       .multiprocessors = 148,
       .clockKilohertz = 1965'000,
       .baseClockKilohertz = 1665'000,
       .l2Bytes = 129536 * KiB,
       .memoryBytes = 180 * GiB,
       .memoryClockKilohertz = 3996'000,
       .memoryBusBits = 7680,
       .caches = borrowed(ofH100, 7680.0 / 5120)},
      {.product = "B300",
       .architecture = architectureOf(103),
       .multiprocessors = 148,
       .clockKilohertz = 1965'000, // Both clocks and the bus are borrowed from the B200.
       .baseClockKilohertz = 1665'000,
       .l2Bytes = 129536 * KiB,
       .memoryBytes = 268 * GiB,
       .memoryClockKilohertz = 3996'000,
       .memoryBusBits = 7680,
       .caches = borrowed(ofH100, 7680.0 / 5120)},
      {.product = "RTX 5090",
       .architecture = architectureOf(120),
       .multiprocessors = 170,
       .clockKilohertz = 2407'000,
       .baseClockKilohertz = 2017'000,
       .l2Bytes = 96 * MiB,
       .memoryBytes = 32 * GiB,
       .memoryClockKilohertz = 14001'000,
       .memoryBusBits = 512,
       .caches = borrowed(ofRtx4090, 512.0 / 384)},
  };
  return table;
}

const Device *findProduct(std::string_view name) {
  const std::string wanted = lettersAndDigitsOf(name);
  const auto found = std::ranges::find_if(products(), [&](const Device &device) {
    const std::string product = lettersAndDigitsOf(device.product);
    const size_t at = wanted.find(product);
    // An A1000 is no A100.
    return wanted == "sm" + std::to_string(device.capability()) ||
           (at != std::string::npos && wanted[at + product.size()] != '0');
  });
  return found == products().end() ? nullptr : &*found;
}

const Device &productNamed(std::string_view name) {
  if (const Device *device = findProduct(name))
    return *device;
  fail("the model does not know the GPU '{}'; it knows {}", name, namesOfProducts());
}

const Device &defaultProduct() { return productNamed("H100"); }

const Device *productInEnvironment() {
  const std::optional<std::string> name = environmentValue("HONE_EMULATOR_ARCH");
  const Device *device = name ? findProduct(*name) : nullptr;
  if (name && !device)
    fail("HONE_EMULATOR_ARCH={} is none of {}", *name, namesOfProducts());
  return device;
}

const Device &emulatedProduct() {
  const Device *named = productInEnvironment();
  return named ? *named : defaultProduct();
}

Device modelOfDevice(unsigned capability, unsigned multiprocessors) {
  assert(multiprocessors > 0);
  Device device = std::ranges::min(products(), {}, [&](const Device &product) {
    return std::pair(std::abs(int64_t{product.capability()} - capability),
                     std::abs(int64_t{product.multiprocessors} - multiprocessors));
  });
  device.architecture = architectureOf(capability);
  for (unsigned *figure : {&device.l2Bytes, &device.memoryBusBits, &device.caches.l2BytesPerCycle})
    *figure = uint64_t{*figure} * multiprocessors / device.multiprocessors;
  device.multiprocessors = multiprocessors;
  return device;
}

} // namespace hone::gpu
