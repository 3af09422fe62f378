#include "jit/make_variant.h"

#include "gpu/architectures.h"
#include "jit/rival_forms.h"
#include "jit/tuned_forms.h"
#include "protocol/naming.h"

namespace hone::jit {

protocol::Variant makeVariant(const protocol::VariantRequest &request) {
  const auto image = protocol::decode<protocol::ModuleImage>(request.image);
  const pipeline::VariantCompiler compiler(image, request);
  protocol::Variant variant = compiler.description();
  if (!gpu::findArchitecture(request.deviceArch))
    variant.refusal = "Hone does not know the architecture sm_" + std::to_string(request.deviceArch);
  if (!variant.refusal.empty())
    return variant;
  variant.entryName = protocol::variantEntryName(
      request.kernel.name, protocol::digestOf(request.kernel.name + protocol::encode(request.facts) +
                                              protocol::encode(variant.tables))
                               .substr(0, 8));

  variant.label = {request.kernel.imageDigest, request.deviceArch,
                   protocol::describeFacts(request.kernel.slots, request.facts) +
                       protocol::describeTables(request.kernel, variant.tables)};

  const PartAssembler assembler(image.options, request);
  if (request.tunes) {
    proposeTunedForms(compiler, assembler, request, variant);
    return variant;
  }
  const AssembledPart plain = assembler.assemble(
      compiler.compile(pipeline::VariantCompiler::Split::None, variant.entryName).parts.front());
  variant.fatbin = assembler.pack(plain).fatbin;
  variant.label.registers = plain.resources.registers;
  if (variant.tables.empty())
    proposeForms(compiler, assembler, request, plain, variant);
  return variant;
}

} // namespace hone::jit
