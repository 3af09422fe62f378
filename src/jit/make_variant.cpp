#include "jit/make_variant.h"

#include "gpu/assembler.h"
#include "passes/variant_pipeline.h"
#include "support/environment.h"
#include "support/files.h"
#include "variant/naming.h"

#include <fmt/format.h>

namespace hone {
namespace {

/// Code for "90a" runs on that architecture alone, and must be assembled under that name.
std::string machineArch(const DeviceOptions &options, unsigned deviceArch) {
  const size_t suffix = options.arch.find_first_not_of("0123456789");
  return std::to_string(deviceArch) + (suffix == std::string::npos ? "" : options.arch.substr(suffix));
}

/// A variant is a whole program, even if its file was compiled for a device link, and its kernel has a new
/// name.
std::vector<std::string> variantPtxasOptions(std::vector<std::string> options) {
  std::erase(options, "-c");
  std::erase(options, "--compile-only");
  std::erase_if(options, [](const std::string &option) { return option.starts_with("--entry="); });
  return options;
}

} // namespace

Variant makeVariant(const VariantRequest &request) {
  const auto image = decode<ModuleImage>(request.image);
  const Toolkit toolkit{request.kernel.toolkitRoot};
  const std::string tag = digestOf(request.kernel.name + encode(request.facts)).substr(0, 8);
  const std::string entryName = variantEntryName(request.kernel.name, tag);
  const std::string arch = machineArch(image.options, request.deviceArch);

  VariantCode code = compileVariant(image, request.kernel, request.facts, entryName);
  const Assembly assembly =
      assemble(toolkit, code.ptx, "sm_" + arch, variantPtxasOptions(image.options.ptxasOptions));
  if (const auto folder = environmentValue("HONE_DUMP_DIR")) {
    const std::string stem = fmt::format("{}/{}.{}", *folder, request.kernel.name.substr(0, 128), tag);
    std::filesystem::create_directories(*folder);
    writeFileAtomically(stem + ".ptx", code.ptx);
    writeFileAtomically(stem + ".cubin", assembly.cubin);
    writeFileAtomically(stem + ".txt", assembly.messages);
  }
  const FatbinImage images[] = {{FatbinImage::Kind::Cubin, arch, assembly.cubin},
                                {FatbinImage::Kind::Ptx, image.options.arch, code.ptx}};
  return {entryName, request.facts, std::move(code.extents), packFatbin(toolkit, images)};
}

} // namespace hone
