#include "driver/architectures.h"

#include "driver/options/written_arguments.h"
#include "gpu/architectures.h"
#include "gpu/installed_devices.h"
#include "support/error.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <map>

namespace hone::driver {
namespace {

using llvm::StringRef;

constexpr unsigned defaultCapability = 75;

bool isVirtual(StringRef name) { return name.starts_with("compute_"); }

ArchitectureName parseArchitecture(StringRef name) {
  StringRef rest = name;
  unsigned capability = 0;
  const bool isNumbered =
      (rest.consume_front("sm_") || rest.consume_front("compute_") || rest.consume_front("lto_")) &&
      !rest.consumeInteger(10, capability);
  const gpu::Architecture *known = isNumbered ? gpu::findArchitecture(capability) : nullptr;
  if (!known || !(rest.empty() || (rest == "a" && known->features.specificTarget) ||
                  (rest == "f" && known->features.familyTarget)))
    fail("unsupported GPU architecture '{}'; use sm_NN or compute_NN with one of {}", name.str(),
         fmt::join(knownCapabilities(), ", "));
  return {capability, rest.str()};
}

/// Whether PTX of that architecture can be assembled for a GPU. A family shares its major version.
bool runsOn(const ArchitectureName &ptx, unsigned capability) {
  if (ptx.suffix == "a")
    return capability == ptx.capability;
  return capability >= ptx.capability && (ptx.suffix.empty() || capability / 10 == ptx.capability / 10);
}

class TargetSet {
public:
  void addPtx(const ArchitectureName &architecture) { target(architecture).ptx = true; }

  void addMachineCode(const ArchitectureName &architecture) {
    target(architecture).machineCode.insert(architecture);
  }

  void addCodes(StringRef arch, const Arguments &codes) {
    const ArchitectureName from = parseArchitecture(arch);
    if (!isVirtual(arch))
      fail("'{}' must be a virtual architecture when code is named; use compute_{}", arch.str(), from.name());
    for (const std::string &code : codes) {
      ArchitectureName to = parseArchitecture(code);
      if (isVirtual(code) ? to != from : !runsOn(from, to.capability))
        fail("cannot make {} from {}; use compute_{} as the architecture", code, arch.str(), to.name());
      if (to.suffix.empty()) // Machine code is no more portable than the PTX that it is made from.
        to.suffix = from.suffix;
      if (!code.starts_with("sm_"))
        addPtx(from);
      if (!isVirtual(code))
        target(from).machineCode.insert(to);
    }
  }

  void addSpecification(const std::string &specification) {
    std::string text = specification;
    std::erase_if(text, [](char c) { return StringRef("[]\"'\\ ").contains(c); });
    std::string arch;
    Arguments codes;
    for (const std::string &item : splitList(text)) {
      StringRef value = item;
      if (value.consume_front("arch="))
        arch = value;
      else if (value.consume_front("code=") || !codes.empty())
        codes.push_back(value.str());
    }
    if (arch.empty() || codes.empty())
      fail("cannot read -gencode {}; write it as arch=compute_80,code=sm_80", specification);
    addCodes(arch, codes);
  }

  void addShorthand(StringRef arch) {
    if (arch == "native") {
      addInstalledDevices();
    } else if (arch == "all" || arch == "all-major") {
      const std::vector<unsigned> known = knownCapabilities();
      for (const unsigned capability : known)
        if (arch == "all" || capability % 10 == 0 || capability == known.front())
          addMachineCode({capability});
      addPtx({known.back() / 10 * 10});
    } else {
      const ArchitectureName architecture = parseArchitecture(arch);
      addPtx(architecture);
      if (isVirtual(arch))
        return;
      addMachineCode(architecture);
      // Later GPUs cannot run the PTX of sm_90a, so nvcc adds that of plain sm_90.
      addPtx({architecture.capability});
    }
  }

  std::vector<CodeTarget> list() const {
    const auto targets = llvm::make_second_range(targets_);
    return {targets.begin(), targets.end()};
  }

private:
  CodeTarget &target(const ArchitectureName &architecture) {
    return targets_.try_emplace(architecture, CodeTarget{architecture}).first->second;
  }

  void addInstalledDevices() {
    const std::vector<unsigned> capabilities = gpu::installedComputeCapabilities();
    for (const unsigned capability : capabilities)
      addMachineCode(parseArchitecture(fmt::format("sm_{}", capability)));
    if (capabilities.empty()) {
      fmt::print(stderr, "honecc: warning: -arch=native found no GPU; using sm_{}\n", defaultCapability);
      addShorthand(fmt::format("sm_{}", defaultCapability));
    }
  }

  std::map<ArchitectureName, CodeTarget> targets_;
};

} // namespace

std::vector<unsigned> knownCapabilities() {
  std::vector<unsigned> capabilities;
  for (const gpu::Architecture &architecture : gpu::architectures())
    capabilities.push_back(architecture.capability);
  return capabilities;
}

std::vector<CodeTarget> resolveTargets(const ArchitectureOptions &options) {
  TargetSet targets;
  for (const std::string &specification : options.specifications)
    targets.addSpecification(specification);
  if (!options.codes.empty())
    targets.addCodes(options.arch.empty() ? fmt::format("compute_{}", defaultCapability) : options.arch,
                     options.codes);
  else if (!options.arch.empty())
    targets.addShorthand(options.arch);
  else if (options.specifications.empty())
    targets.addShorthand(fmt::format("sm_{}", defaultCapability));
  return targets.list();
}

} // namespace hone::driver
