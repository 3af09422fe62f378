#include "jit/part_assembler.h"

#include "gpu/register_fitting.h"
#include "protocol/naming.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <fmt/format.h>

namespace hone::jit {

void checkStack(const AssembledPart &part, const AssembledPart &plain) {
  // CUDA reserves this much for every thread. For more it would wait for the device and take memory.
  constexpr unsigned freeStackBytes = 1024;
  if (part.resources.stackBytes > std::max(freeStackBytes, plain.resources.stackBytes))
    fail("it would need {} bytes of stack", part.resources.stackBytes);
}

PartAssembler::PartAssembler(const protocol::DeviceOptions &options, const protocol::VariantRequest &request)
    : options_(options), kernel_(request.kernel), toolkit_{request.kernel.toolkitRoot},
      arch_(options.machineCodeFor(request.deviceArch)), ptxasOptions_(options.ptxasOptions) {
  // A variant is a whole program, even if its file was compiled for a device link, and its kernel has a new
  // name.
  std::erase_if(ptxasOptions_, [](const std::string &option) {
    return option == "-c" || option == "--compile-only" || option.starts_with("--entry=");
  });
}

AssembledPart PartAssembler::assemble(pipeline::PartCode code) const {
  gpu::Assembly assembly = (options_.fitsRegisters() ? gpu::assembleToFit : gpu::assemble)(
      toolkit_, code.ptx, "sm_" + arch_, ptxasOptions_);
  const gpu::KernelResources resources = gpu::readCubinResources(assembly.cubin)[code.entryName];
  return {std::move(code), std::move(assembly.cubin), std::move(assembly.messages), resources};
}

std::optional<AssembledPart> PartAssembler::assembleCapped(const pipeline::PartCode &code,
                                                           unsigned registers) const {
  std::optional<std::string> capped = gpu::capRegisters(code.ptx, code.entryName, registers, ptxasOptions_);
  if (!capped)
    return std::nullopt;
  return assemble({code.entryName, std::move(*capped)});
}

protocol::Part PartAssembler::pack(const AssembledPart &part) const {
  if (const auto folder = environmentValue("HONE_DUMP_DIR")) {
    const std::string stem =
        fmt::format("{}/{}.{}", *folder, kernel_.name.substr(0, 128),
                    part.code.entryName.substr(protocol::variantEntryName(kernel_.name, "").size()));
    std::filesystem::create_directories(*folder);
    writeFileAtomically(stem + ".ptx", part.code.ptx);
    writeFileAtomically(stem + ".cubin", part.cubin);
    writeFileAtomically(stem + ".txt", part.messages);
  }
  const gpu::FatbinImage images[] = {{gpu::FatbinImage::Kind::Cubin, arch_, part.cubin},
                                     {gpu::FatbinImage::Kind::Ptx, options_.arch, part.code.ptx}};
  return {part.code.entryName, gpu::packFatbin(toolkit_, images)};
}

} // namespace hone::jit
