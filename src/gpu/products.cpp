#include "gpu/products.h"

#include "support/error.h"

#include <algorithm>
#include <string>
#include <vector>

namespace hone::gpu {
namespace {

DeviceLimits rtx2080Ti() {
  DeviceLimits card = nearestDevice(75);
  card.product = "RTX 2080 Ti";
  card.multiprocessors = 68;
  card.memoryBytes = uint64_t{11} << 30;
  card.l2Bytes = 5632 << 10;
  card.clockKilohertz = 1545000;
  card.memoryClockKilohertz = 7000000;
  card.memoryBusBits = 352;
  card.speeds.l2BytesPerCycle = card.speeds.l2BytesPerCycle * card.memoryBusBits / 256;
  return card;
}

std::string lettersAndDigitsOf(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name)
    if (std::isalnum(c))
      plain += static_cast<char>(std::tolower(c));
  return plain;
}

} // namespace

std::span<const DeviceLimits> knownProducts() {
  static const std::vector<DeviceLimits> products = [] {
    std::vector all(knownDevices().begin(), knownDevices().end());
    all.push_back(rtx2080Ti());
    return all;
  }();
  return products;
}

const DeviceLimits *findProduct(std::string_view name) {
  const std::string wanted = lettersAndDigitsOf(name);
  const auto found = std::ranges::find_if(knownProducts(), [&](const DeviceLimits &device) {
    const std::string product = lettersAndDigitsOf(device.product);
    const size_t at = wanted.find(product);
    // An A1000 is no A100.
    return wanted == "sm" + std::to_string(device.arch) ||
           (at != std::string::npos && wanted[at + product.size()] != '0');
  });
  return found == knownProducts().end() ? nullptr : &*found;
}

const DeviceLimits &productNamed(std::string_view name) {
  if (const DeviceLimits *device = findProduct(name))
    return *device;
  std::string names;
  for (const DeviceLimits &device : knownProducts())
    names += fmt::format("{}{} (sm_{})", names.empty() ? "" : ", ", device.product, device.arch);
  fail("the model does not know the GPU '{}'; it knows {}. For a later one, such as a B200, the H100 is the "
       "nearest",
       name, names);
}

} // namespace hone::gpu
