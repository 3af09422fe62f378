#include "jit/assembler.h"

#include "gpu/elf_file.h"
#include "gpu/register_fitting.h"
#include "protocol/naming.h"
#include "support/environment.h"
#include "support/files.h"

#include <fmt/ranges.h>

namespace hone::jit {

ToolkitAssembler::ToolkitAssembler(const protocol::DeviceOptions &options,
                                   const protocol::CompileRequest &request)
    : options_(options), kernel_(request.kernel), toolkit_{request.kernel.toolkitRoot},
      arch_(options.machineCodeFor(request.deviceArch)), ptxasOptions_(options.ptxasOptions) {
  // A variant is a whole program, even if its file was compiled for a device link, and its kernel has a new
  // name.
  std::erase_if(ptxasOptions_, [](const std::string &option) {
    return option == "-c" || option == "--compile-only" || option.starts_with("--entry=");
  });
}

AssembledKernel ToolkitAssembler::assemble(const std::string &entryName, std::string ptx) const {
  gpu::Assembly assembly = (options_.fitsRegisters() ? gpu::assembleToFit : gpu::assemble)(
      toolkit_, ptx, "sm_" + arch_, ptxasOptions_);
  AssembledKernel kernel{entryName, std::move(ptx), std::move(assembly.cubin), std::move(assembly.messages)};
  kernel.resources = gpu::readCubinResources(kernel.cubin)[entryName];
  kernel.machineCode = fmt::to_string(fmt::join(gpu::ElfFile(kernel.cubin).codeSections(), ""));
  return kernel;
}

std::optional<std::string> ToolkitAssembler::capRegisters(const AssembledKernel &kernel,
                                                          unsigned registers) const {
  return gpu::capRegisters(kernel.ptx, kernel.entryName, registers, ptxasOptions_);
}

std::string ToolkitAssembler::pack(const AssembledKernel &kernel) const {
  if (const auto folder = environmentValue("HONE_DUMP_DIR")) {
    const std::string stem =
        fmt::format("{}/{}.{}", *folder, kernel_.name.substr(0, 128),
                    kernel.entryName.substr(protocol::variantEntryName(kernel_.name, "").size()));
    std::filesystem::create_directories(*folder);
    writeFileAtomically(stem + ".ptx", kernel.ptx);
    writeFileAtomically(stem + ".cubin", kernel.cubin);
    writeFileAtomically(stem + ".txt", kernel.messages);
  }
  const gpu::FatbinImage images[] = {{gpu::FatbinImage::Kind::Cubin, arch_, kernel.cubin},
                                     {gpu::FatbinImage::Kind::Ptx, options_.arch, kernel.ptx}};
  return gpu::packFatbin(toolkit_, images);
}

} // namespace hone::jit
