#include "runtime/variants/embedded_kernels.h"

#include "protocol/messages.h"
#include "support/error.h"

#include <map>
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

EmbeddedKernel findEmbedded(const HoneProgram &program, const void *hostFunction, unsigned arch) {
  const std::vector<Row> rows = rowsFor(program, hostFunction);
  std::multimap<const HoneObject *, EmbeddedKernel> found;
  for (const Row &row : rows)
    if (auto summary = protocol::decode<protocol::KernelSummary>(row.summary); summary.arch == arch)
      found.emplace(row.object, afterDeviceLink(program, {std::move(summary), row.image}));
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
