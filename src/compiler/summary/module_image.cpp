#include "compiler/summary/module_image.h"

#include "compiler/analysis/module_state.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/summary/summarize_kernel.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

namespace hone::summary {
namespace {

protocol::LinkUnit describeForLink(const Module &module, const protocol::DeviceOptions &options) {
  protocol::LinkUnit unit{.flushToZero = options.flushToZero, .specialize = options.specialize};
  for (const Function &function : module)
    if (ir::isKernel(function) && !function.isDeclaration()) {
      unit.kernels.push_back(function.getName().str());
      if (function.isWeakForLinker())
        unit.sharedKernels.push_back(unit.kernels.back());
    } else if (!function.hasLocalLinkage() && !analysis::isSystemCall(function)) {
      unit.hasOpenCalls |= any_of(function.users(), IsaPred<CallBase>);
    }
  unit.hasOpenCalls |= any_of(
      module, [](const Function &function) { return any_of(instructions(function), ir::isMarkedVirtual); });
  return unit;
}

} // namespace

std::string packImage(const Module &module, const protocol::DeviceOptions &options) {
  SmallVector<char, 0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  SmallVector<uint8_t, 0> compressed;
  compression::zstd::compress(arrayRefFromStringRef(stream.str()), compressed);
  return protocol::encode(protocol::ModuleImage{options, toStringRef(compressed).str(), bitcode.size()});
}

SpecializationImage makeImage(Module &module, const protocol::DeviceOptions &options,
                              const std::filesystem::path &toolkit) {
  SpecializationImage image{.bitcode = packImage(module, options)};
  if (options.relocatable)
    image.forLink = describeForLink(module, options);
  const std::string digest = protocol::digestOfImage(image.bitcode);
  FunctionAnalysisManager analyses = analysis::createAnalysisManager();
  for (Function &function : module)
    if (options.specialize && ir::isKernel(function) && !function.isDeclaration()) {
      protocol::KernelSummary summary = summarizeKernel(function, analyses);
      summary.arch = std::stoul(options.arch);
      summary.archSuffix = options.arch.substr(std::to_string(summary.arch).size());
      summary.machineCode = options.machineCode;
      summary.imageDigest = digest;
      summary.toolkitRoot = toolkit;
      summary.awaitsLink = options.relocatable && function.isWeakForLinker();
      image.summaries[summary.name] = protocol::encode(summary);
    }
  return image;
}

std::unique_ptr<Module> openImage(const protocol::ModuleImage &image, LLVMContext &context) {
  SmallVector<uint8_t, 0> bitcode;
  if (llvm::Error error = compression::zstd::decompress(arrayRefFromStringRef(image.compressedBitcode),
                                                        bitcode, image.bitcodeSize))
    fail("cannot unpack the embedded bitcode: {}", toString(std::move(error)));
  auto module = getOwningLazyBitcodeModule(MemoryBuffer::getMemBufferCopy(toStringRef(bitcode)), context);
  if (!module)
    fail("cannot read the embedded bitcode: {}", toString(module.takeError()));
  return std::move(*module);
}

} // namespace hone::summary
