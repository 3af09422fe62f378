#include "gpu/register_fitting.h"

#include "gpu/cubin_reader.h"
#include "gpu/occupancy.h"
#include "gpu/ptx_kernels.h"
#include "support/error.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace hone::gpu {
namespace {

constexpr unsigned registerGranularity = 8;
constexpr double maxGrowth = 1.02;

bool isAcceptable(const KernelResources &capped, const KernelResources &plain, unsigned cap) {
  constexpr unsigned bytesPerRegister = 4;
  constexpr double maxGrowthToFit = 1.1;
  if (cap == registersOfLargestBlock)
    return capped.stackBytes <= plain.stackBytes + (plain.registers - cap) * bytesPerRegister &&
           capped.instructions <= plain.instructions * maxGrowthToFit;
  return capped.stackBytes <= plain.stackBytes && capped.instructions <= plain.instructions * maxGrowth;
}

} // namespace

bool limitsRegisters(std::span<const std::string> options) {
  return std::ranges::any_of(options, [](const std::string &option) {
    return option.find("reg") != std::string::npos || option.find("ntid") != std::string::npos ||
           option.find("ncta") != std::string::npos;
  });
}

std::string withCaps(std::string_view ptx, const RegisterCaps &caps) {
  return editKernels(ptx, [&](const ptx::KernelText &kernel) {
    const auto cap = caps.find(kernel.name);
    return KernelEdit{.directive = cap == caps.end() ? "" : fmt::format(".maxnreg {}", cap->second)};
  });
}

unsigned registerStepBelow(unsigned registers, unsigned arch) {
  // Blocks of one warp for each scheduler show every step.
  constexpr unsigned threads = 128;
  const std::optional<unsigned> step = nextRegisterStep(architectureOf(arch), {threads, registers});
  return step && registers - *step <= registerGranularity ? *step : 0;
}

std::optional<std::string> capRegisters(std::string_view ptx, const std::string &kernel, unsigned registers,
                                        std::span<const std::string> options) {
  std::string capped = withCaps(ptx, {{kernel, registers}});
  if (limitsRegisters(options) || capped.size() == ptx.size())
    return std::nullopt;
  return capped;
}

Assembly assembleToFit(const Toolkit &toolkit, std::string_view ptx, std::string_view arch,
                       std::span<const std::string> options) {
  Assembly plain = assemble(toolkit, ptx, arch, options);
  if (limitsRegisters(options))
    return plain;
  unsigned number = 0;
  std::from_chars(arch.data() + arch.find('_') + 1, arch.data() + arch.size(), number);

  try {
    const ResourcesByFunction before = readCubinResources(plain.cubin);
    RegisterCaps caps;
    for (const ptx::KernelText &kernel : unboundedKernels(ptx))
      if (const auto resources = before.find(kernel.name); resources != before.end())
        // A larger kernel hides latency by its own independent work, which ptxas gives up to meet a cap.
        if (const unsigned step = registerStepBelow(resources->second.registers, number);
            step != 0 && step <= registersOfLargestBlock)
          caps[resources->first] = step;
    if (caps.empty())
      return plain;

    std::vector<std::string> trialOptions(options.begin(), options.end());
    const bool triesAll = caps.size() == before.size();
    if (!triesAll)
      trialOptions.push_back(fmt::format("--entry={}", fmt::join(std::views::keys(caps), ",")));
    Assembly trial = assemble(toolkit, withCaps(ptx, caps), arch, trialOptions);
    const ResourcesByFunction after = readCubinResources(trial.cubin);
    const size_t refused = std::erase_if(caps, [&](const auto &cap) {
      const auto fitted = after.find(cap.first);
      return fitted == after.end() || !isAcceptable(fitted->second, before.at(cap.first), cap.second);
    });
    if (caps.empty())
      return plain;
    Assembly fitted =
        triesAll && refused == 0 ? std::move(trial) : assemble(toolkit, withCaps(ptx, caps), arch, options);
    fitted.caps = std::move(caps);
    return fitted;
  } catch (const Error &) {
    // The user's options can make a trial fail, such as one that turns the warning of a spill into an error.
    return plain;
  }
}

} // namespace hone::gpu
