#include "emulator/api/core/module.h"

#include "emulator/api/core/context.h"
#include "emulator/api/core/device.h"
#include "emulator/api/core/just_in_time.h"
#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/launch.h"
#include "gpu/elf_file.h"
#include "gpu/fatbin_reader.h"
#include "gpu/occupancy.h"
#include "support/error.h"

#include <dlfcn.h>

namespace hone::emulator {
namespace {

using Kind = gpu::FatbinEntry::Kind;

/// The newest image that is for `arch` or older. One for sm_90a is newer than one for sm_90.
const gpu::FatbinEntry *newest(std::span<const gpu::FatbinEntry> entries, Kind kind, unsigned arch) {
  const gpu::FatbinEntry *best = nullptr;
  for (const gpu::FatbinEntry &entry : entries)
    if (entry.kind == kind && (entry.archSpecific ? entry.arch == arch : entry.arch <= arch) &&
        (!best || std::pair(entry.arch, entry.archSpecific) >= std::pair(best->arch, best->archSpecific)))
      best = &entry;
  return best;
}

/// With line information, ptxas keeps each PTX text that went into a cubin, with a zero after each line.
void addPtxKeptIn(std::string_view cubin, std::vector<std::string> &texts) {
  const gpu::ElfFile file(cubin);
  for (const auto &[name, section] : file.sectionsByName())
    if (name.starts_with(".nv_debug_ptx_txt"))
      std::ranges::replace(texts.emplace_back(file.contents(section)), '\0', '\n');
}

std::string holderOf(const void *fatbin) {
  Dl_info holder{};
  const std::string_view path = dladdr(fatbin, &holder) ? holder.dli_fname : "";
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::string(file.find(".so") != file.npos ? file : "the program");
}

} // namespace

DeviceCode DeviceCode::fromFatbin(const void *fatbin, std::span<const void *const> parts) {
  const unsigned arch = emulatedDevice().capability();
  DeviceCode code;
  for (const void *part : parts.empty() ? std::span(&fatbin, 1) : parts) {
    const std::vector<gpu::FatbinEntry> entries = gpu::readFatbin(gpu::fatbinAt(part));
    if (const gpu::FatbinEntry *ptx = newest(entries, Kind::Ptx, arch))
      code.ptx.push_back(ptx->contents());
    else if (const gpu::FatbinEntry *cubin = newest(entries, Kind::Cubin, arch))
      addPtxKeptIn(cubin->contents(), code.ptx);
  }
  if (code.ptx.empty())
    fail("{0} holds no PTX that the emulated sm_{1} can run. As it is built, it runs only on a GPU; a build "
         "from source with -arch=sm_{1} or older runs here",
         holderOf(fatbin), arch);
  const std::vector<gpu::FatbinEntry> entries = gpu::readFatbin(gpu::fatbinAt(fatbin));
  const gpu::FatbinEntry *cubin = newest(entries, Kind::Cubin, arch), *ptx = newest(entries, Kind::Ptx, arch);
  // Machine code runs only within its generation.
  std::optional<gpu::ResourcesByFunction> assembled;
  if (ptx && parts.empty() && (!cubin || cubin->arch / 10 != arch / 10))
    assembled = resourcesAfterAssembly(code.ptx.front(), ptx->options, ptx->archSpecific);
  if (assembled || cubin)
    code.resources = assembled ? std::move(*assembled) : gpu::readCubinResources(cubin->contents());
  return code;
}

DeviceCode DeviceCode::fromCubin(std::string_view cubin) {
  DeviceCode code{.resources = gpu::readCubinResources(cubin)};
  addPtxKeptIn(cubin, code.ptx);
  if (code.ptx.empty())
    fail("a cubin holds only machine code, and runs only on a GPU; built with -lineinfo, it keeps its PTX "
         "and runs here");
  return code;
}

Module::Module(Context &context, DeviceCode code, Module *managedFrom)
    : context(context), managedOwner(!managedFrom                ? nullptr
                                     : managedFrom->managedOwner ? managedFrom->managedOwner
                                                                 : managedFrom->context.shared_from_this()),
      program(std::move(code.ptx), context.memory, managedFrom ? &managedFrom->program : nullptr),
      resources(std::move(code.resources)) {}

Function &Module::function(std::string_view name) {
  const Symbol *symbol = program.find(name);
  require(symbol && symbol->function && symbol->function->isKernel, cudaErrorSymbolNotFound);
  return function(*symbol);
}

Function &Module::function(const Symbol &kernel) {
  if (!functions_.contains(&kernel)) {
    Function *built = objects().functions.add(std::make_shared<Function>(*this, kernel));
    functions_[&kernel] = built;
  }
  return *functions_[&kernel];
}

Function::Function(Module &module, const Symbol &symbol)
    : module(module), symbol(symbol), name(declaration().name),
      kernel(buildKernel(module.program, symbol, emulatedDevice().capability(), checksAreWanted())) {
  const auto found = module.resources.find(declaration().name);
  const gpu::KernelResources resources = found != module.resources.end()
                                             ? found->second
                                             : gpu::KernelResources{.stackBytes = kernel->entry->stackBytes};
  uint64_t maxThreads = gpu::maxThreadsForRegisters(resources.registers);
  for (const auto &bound : {declaration().maxThreads, declaration().requiredThreads})
    maxThreads = bound ? std::min(maxThreads, volumeOf(*bound)) : maxThreads;
  const ptx::Extent cluster = declaration().requiredCluster.value_or(ptx::Extent{});

  attributes.sharedSizeBytes = kernel->staticSharedBytes;
  attributes.constSizeBytes = kernel->constantBank.size();
  attributes.localSizeBytes = resources.stackBytes;
  attributes.maxThreadsPerBlock = maxThreads;
  attributes.numRegs = resources.registers;
  attributes.ptxVersion = symbol.module->target;
  attributes.binaryVersion = emulatedDevice().capability();
  attributes.maxDynamicSharedSizeBytes =
      std::max<int>(gpu::Architecture::sharedPerBlock - kernel->staticSharedBytes, 0);
  attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  attributes.clusterDimMustBeSet = declaration().requiredCluster.has_value() || declaration().needsCluster;
  attributes.requiredClusterWidth = cluster[0];
  attributes.requiredClusterHeight = cluster[1];
  attributes.requiredClusterDepth = cluster[2];
}

void Function::setAttribute(cudaFuncAttribute attribute, int value) {
  const auto set = [&](int &field, int least, int most) {
    require(value >= least && value <= most);
    field = value;
  };
  constexpr int maxClusterBlocks = 16;
  const auto setClusterExtent = [&](int &field) {
    require(!declaration().requiredCluster, cudaErrorNotPermitted);
    set(field, 0, maxClusterBlocks);
  };
  switch (attribute) {
  case cudaFuncAttributeMaxDynamicSharedMemorySize:
    return set(attributes.maxDynamicSharedSizeBytes, 0,
               emulatedDevice().architecture.capacity.sharedPerBlockOptIn() - kernel->staticSharedBytes);
  case cudaFuncAttributePreferredSharedMemoryCarveout:
    return set(attributes.preferredShmemCarveout, cudaSharedmemCarveoutDefault,
               cudaSharedmemCarveoutMaxShared);
  case cudaFuncAttributeRequiredClusterWidth:
    return setClusterExtent(attributes.requiredClusterWidth);
  case cudaFuncAttributeRequiredClusterHeight:
    return setClusterExtent(attributes.requiredClusterHeight);
  case cudaFuncAttributeRequiredClusterDepth:
    return setClusterExtent(attributes.requiredClusterDepth);
  case cudaFuncAttributeNonPortableClusterSizeAllowed:
    return set(attributes.nonPortableClusterSizeAllowed, 0, 1);
  case cudaFuncAttributeClusterSchedulingPolicyPreference:
    return set(attributes.clusterSchedulingPolicyPreference, 0, cudaClusterSchedulingPolicyLoadBalancing);
  default:
    throw ApiError{cudaErrorInvalidValue};
  }
}

} // namespace hone::emulator
