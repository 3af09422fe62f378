#include "jit/make_variant.h"

#include "jit/proposer.h"
#include "support/error.h"

namespace hone::jit {

protocol::CompileAnswer makeVariant(const protocol::CompileRequest &request) {
  const auto image = protocol::decode<protocol::ModuleImage>(request.image);
  if (!gpu::findArchitecture(request.deviceArch))
    return {.refusal = fmt::format("Hone does not know the architecture sm_{}", request.deviceArch)};
  const pipeline::VariantCompiler compiler(image, request);
  protocol::CompileAnswer answer{.refusal = compiler.refusal(), .variant = compiler.description()};
  // Tuning starts from the bytes that the variant has folded, and not from the whole snapshot.
  if (answer.refusal.empty() && request.round == protocol::Round::Tuning &&
      answer.variant.assumed != request.assumed)
    answer.refusal = "its tables do not fold in the same way again";
  if (!answer.refusal.empty())
    return answer;
  const ToolkitAssembler assembler(image.options, request);
  FormBuilder builder(compiler, assembler, request, answer.variant.label.entryName);
  proposeForms(builder, request, answer);
  return answer;
}

} // namespace hone::jit
