#include "gpu/large_blocks.h"

#include "gpu/ptx_kernels.h"
#include "gpu/register_fitting.h"
#include "shim/twin_suffix.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::gpu {
namespace {

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool callsDeviceFunction(std::string_view body) {
  for (size_t call = body.find("\tcall"); call != std::string_view::npos;
       call = body.find("\tcall", call + 1))
    if (!holds(body.substr(call, body.find(';', call) - call), " vprintf,"))
      return true;
  return false;
}

/// One instruction, such as a wide wgmma, may have more operands than a twin has registers.
bool hasWideInstruction(std::string_view body) {
  constexpr ptrdiff_t mostOperands = 48;
  for (size_t start = 0, end = 0; (end = body.find(';', start)) != std::string_view::npos; start = end + 1)
    if (std::ranges::count(body.substr(start, end - start), '%') > mostOperands)
      return true;
  return false;
}

KernelEdit twinOf(const PtxKernel &kernel, std::string_view ptx, bool relocatable) {
  if ((relocatable && callsDeviceFunction(kernel.body)) || hasWideInstruction(kernel.body))
    return {};
  const std::string cap = fmt::format(".maxnreg {}", registersOfLargestBlock);
  // Device code launches a kernel by its address, and no shim sees that.
  if (holds(ptx, fmt::format(" {};", kernel.name)))
    return {.directive = cap};
  std::string twin = fmt::format("{}\n{}{}", kernel.heading, cap, kernel.body);
  twin.insert(kernel.name.end() - kernel.heading.begin(), shim::twinSuffix);
  // Debug information names the original's labels from outside it.
  for (size_t label = twin.find("$L__"); label != std::string::npos; label = twin.find("$L__", label))
    twin[label + 1] = 'T';
  return {.sibling = std::move(twin)};
}

bool exceeds(const ResourcesByFunction &resources, std::string_view kernel, unsigned registers) {
  const auto known = resources.find(kernel);
  return known == resources.end() || known->second.registers > registers;
}

} // namespace

std::string withTwins(std::string_view ptx, const ResourcesByFunction &resources, bool relocatable) {
  return editKernels(ptx, [&](const PtxKernel &kernel) {
    return exceeds(resources, kernel.name, registersOfLargestBlock) ? twinOf(kernel, ptx, relocatable)
                                                                    : KernelEdit();
  });
}

std::string withTwinsForAnyDevice(std::string_view ptx, const ResourcesByFunction &resources,
                                  bool relocatable, std::span<const std::string> options) {
  // A bound spares the driver a twin's compile, but it sways ptxas's choices for all but small kernels.
  constexpr unsigned small = 32;
  return editKernels(ptx, [&](const PtxKernel &kernel) {
    if (exceeds(resources, kernel.name, small))
      return twinOf(kernel, ptx, relocatable);
    return KernelEdit{.directive = relocatable || limitsRegisters(options) ? "" : ".maxntid 1024"};
  });
}

} // namespace hone::gpu
