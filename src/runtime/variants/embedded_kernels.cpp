#include "runtime/variants/embedded_kernels.h"

#include "protocol/messages.h"
#include "support/environment.h"
#include "support/error.h"

#include <set>
#include <span>

namespace hone::runtime {
namespace {

struct Row {
  const HoneObject *object;
  std::string_view summary, image;
};

std::vector<Row> rowsFor(const HoneProgram &program, const void *hostFunction) {
  std::vector<Row> rows;
  for (const HoneObject *object = program.objects; object; object = object->next)
    for (const HoneKernel &row : std::span(object->kernels, object->kernelCount))
      if (row.hostFunction == hostFunction)
        rows.push_back({object, {row.summary, row.summarySize}, {row.image, row.imageSize}});
  return rows;
}

/// A device link that has optimised across files has bitcode of its own for the kernel.
EmbeddedKernel afterDeviceLink(const HoneProgram &program, EmbeddedKernel kernel) {
  for (const HoneObject *object = program.objects; object; object = object->next)
    for (const HoneLinkedKernel &row : std::span(object->linkedKernels, object->linkedKernelCount))
      if (row.imageDigest == kernel.summary.imageDigest && row.name == kernel.summary.name) {
        if (row.summarySize == 0)
          return kernel;
        return {protocol::decode<protocol::KernelSummary>({row.summary, row.summarySize}),
                {row.image, row.imageSize}};
      }
  if (kernel.summary.awaitsLink)
    kernel.doubt = "the device link may have taken this template from another object";
  return kernel;
}

} // namespace

bool isEmbedded(const HoneProgram &program, const void *hostFunction) {
  return !rowsFor(program, hostFunction).empty();
}

std::string identityOf(const HoneProgram &program) {
  std::string summaries;
  // A summary holds the digest of its object's bitcode.
  for (const HoneObject *object = program.objects; object; object = object->next)
    if (object->kernelCount != 0)
      summaries.append(object->kernels->summary, object->kernels->summarySize);
    else
      summaries.append(object->linkedKernels->summary, object->linkedKernels->summarySize);
  return protocol::digestOf(summaries);
}

std::map<std::string, std::string_view> imagesOf(const HoneProgram &program) {
  std::map<std::string, std::string_view> images;
  std::set<const char *> seen;
  const auto add = [&](const auto &row) {
    if (row.summarySize != 0 && seen.insert(row.image).second)
      images[protocol::decode<protocol::KernelSummary>({row.summary, row.summarySize}).imageDigest] = {
          row.image, row.imageSize};
  };
  for (const HoneObject *object = program.objects; object; object = object->next) {
    std::ranges::for_each(std::span(object->kernels, object->kernelCount), add);
    std::ranges::for_each(std::span(object->linkedKernels, object->linkedKernelCount), add);
  }
  return images;
}

EmbeddedKernel findEmbedded(const HoneProgram &program, const void *hostFunction, unsigned arch,
                            unsigned machineArch) {
  const std::vector<Row> rows = rowsFor(program, hostFunction);
  std::multimap<const HoneObject *, EmbeddedKernel> found;
  std::set<const HoneObject *> withMachineCode;
  // -arch=sm_90a gives code for compute_90 too, but only as PTX, and CUDA prefers machine code.
  const bool prefersMachineCode = environmentValue("CUDA_FORCE_PTX_JIT").value_or("0") == "0";
  for (const Row &row : rows) {
    auto summary = protocol::decode<protocol::KernelSummary>(row.summary);
    const bool isPreferred = prefersMachineCode && std::ranges::count(summary.machineCode, machineArch) != 0;
    if (summary.arch != arch || (!isPreferred && withMachineCode.contains(row.object)))
      continue;
    if (isPreferred && withMachineCode.insert(row.object).second)
      found.erase(row.object);
    found.emplace(row.object, afterDeviceLink(program, {std::move(summary), row.image}));
  }
  if (found.empty())
    fail("it holds no bitcode for compute_{}", arch);

  EmbeddedKernel kernel = found.begin()->second;
  for (const Row &row : rows) {
    const auto other = found.find(row.object);
    if (found.count(row.object) > 1)
      kernel.doubt =
          fmt::format("it was compiled twice for compute_{}, and CUDA does not say which it runs", arch);
    else if (other == found.end() || other->second.image.data() != kernel.image.data())
      kernel.doubt = "several objects define it, and CUDA does not say whose it runs";
  }
  return kernel;
}

} // namespace hone::runtime
