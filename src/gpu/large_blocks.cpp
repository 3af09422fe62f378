#include "gpu/large_blocks.h"

#include "gpu/ptx_kernels.h"
#include "gpu/register_fitting.h"
#include "ptx/fragment.h"
#include "ptx/opcodes.h"
#include "shim/twin_suffix.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::gpu {
namespace {

using Kind = ptx::Operand::Kind;

bool callsDeviceFunction(const ptx::Instruction &instruction) {
  return ptx::effectsOf(instruction).has(ptx::Effect::Calls) &&
         std::ranges::count(instruction.operands, "vprintf", &ptx::Operand::name) == 0;
}

/// Whether it has more operands than a twin has registers for, as a wide wgmma may.
bool isWide(const ptx::Instruction &instruction) {
  constexpr unsigned mostRegisters = 48;
  unsigned registers = 0;
  for (const ptx::Operand &operand : instruction.operands)
    operand.visit([&](const ptx::Operand &part) { registers += part.kind == Kind::Register; });
  return registers > mostRegisters;
}

bool canBeCapped(const ptx::KernelText &kernel, bool relocatable) {
  try {
    return std::ranges::none_of(
        ptx::parseFragment(kernel.body).body.instructions, [&](const ptx::Instruction &instruction) {
          return isWide(instruction) || (relocatable && callsDeviceFunction(instruction));
        });
  } catch (const Error &) {
    // The build goes on without twins if ptxas refuses one, but not if nvlink does.
    return !relocatable;
  }
}

/// Debug information names the original's labels from outside it, so a copy needs others. The
/// labels of inline PTX stay, as they may share a name with something outside their braces.
std::string withOtherLabels(std::string_view body) {
  std::string copy;
  const char *copied = body.begin();
  for (const std::string_view label : ptx::findLabels(body))
    if (label.starts_with('$')) {
      copy.append(copied, label.end()).append("$twin");
      copied = label.end();
    }
  return copy.append(copied, body.end());
}

class TwinMaker {
public:
  TwinMaker(std::string_view ptx, bool relocatable) : ptx_(ptx), relocatable_(relocatable) {}

  KernelEdit twinOf(const ptx::KernelText &kernel) {
    if (!canBeCapped(kernel, relocatable_))
      return {};
    const std::string cap = fmt::format(".maxnreg {}", registersOfLargestBlock);
    if (!namesInUse_)
      namesInUse_ = ptx::findNamesInUse(ptx_);
    // Device code launches a kernel by its address, and no shim sees that.
    if (namesInUse_->contains(kernel.name))
      return {.directive = cap};
    std::string heading(kernel.heading);
    heading.insert(kernel.name.end() - kernel.heading.begin(), shim::twinSuffix);
    return {.sibling = fmt::format("{}\n{}\n{}", heading, cap, withOtherLabels(kernel.body))};
  }

private:
  std::string_view ptx_;
  bool relocatable_;
  /// Found when the first twin is wanted, as most modules have none.
  std::optional<std::unordered_set<std::string_view>> namesInUse_;
};

bool exceeds(const ResourcesByFunction &resources, std::string_view kernel, unsigned registers) {
  const auto known = resources.find(kernel);
  return known == resources.end() || known->second.registers > registers;
}

} // namespace

std::string withTwins(std::string_view ptx, const ResourcesByFunction &resources, bool relocatable) {
  TwinMaker maker(ptx, relocatable);
  return editKernels(ptx, [&](const ptx::KernelText &kernel) {
    return exceeds(resources, kernel.name, registersOfLargestBlock) ? maker.twinOf(kernel) : KernelEdit();
  });
}

std::string withTwinsForAnyDevice(std::string_view ptx, const ResourcesByFunction &resources,
                                  bool relocatable, std::span<const std::string> options) {
  // A bound spares the driver a twin's compile, but it sways ptxas's choices for all but small kernels.
  constexpr unsigned small = 32;
  TwinMaker maker(ptx, relocatable);
  return editKernels(ptx, [&](const ptx::KernelText &kernel) {
    if (exceeds(resources, kernel.name, small))
      return maker.twinOf(kernel);
    return KernelEdit{.directive = relocatable || limitsRegisters(options) ? "" : ".maxntid 1024"};
  });
}

} // namespace hone::gpu
