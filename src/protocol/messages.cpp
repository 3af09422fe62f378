#include "protocol/messages.h"

#include "support/error.h"

#include <nlohmann/json.hpp>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hone::protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, source, index, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableSource, kind, place, variable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableUse, source, constant, indirections, wanted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TablePiece, source, phase, offset, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, place, size)
// Objects of earlier releases lack the last fields of these two.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Slot, place, type, wantsValue, wantsAlignment, access, wanted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelSummary, name, arch, imageDigest, toolkitRoot, refusal,
                                                parameterCount, slots, variables, work, mayWait,
                                                readsConstantsInLoop, awaitsLink, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkUnit, moduleId, machineCode, ptx, flushToZero, specialize,
                                   hasOpenCalls, kernels, sharedKernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fact, value, kind, group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, begin, end, firstBegin, firstEnd)
// Only what is still needed once the numerics are fixed in the bitcode.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceOptions, arch, disabledPasses, ptxasOptions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleImage, options, compressedBitcode, bitcodeSize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantRequest, kernel, facts, deviceArch, multiprocessors, image,
                                   snapshot, blockThreads, grid, sharedBytes, tunes, form)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, entryName, fatbin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coarsening, axis, factor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Form, name, parts, recordBytes, coarsening, registers, nanoseconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remark, text, line, cure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelExplanation, summary, line, inToolkit, maxThreads, variants,
                                   arguments, tables, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleExplanation, ptx, image, relocatable, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantLabel, imageDigest, deviceArch, assumes, registers, clock)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, entryName, facts, extents, fatbin, tables, windows, refusal,
                                   forms, notes, splits, label)

namespace {

// Change it whenever what objects embed changes its meaning. The cache's keys already cover hone-jit's build.
constexpr std::string_view formatTag = "hone-1:";
constexpr size_t digestSize = 32;

} // namespace

std::string digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

template <class Message> std::string encode(const Message &message) {
  std::string body;
  nlohmann::json::to_msgpack(nlohmann::json(message), body);
  return fmt::format("{}{}{}", formatTag, digestOf(body), body);
}

template <class Message> Message decode(std::string_view bytes) {
  if (!bytes.starts_with(formatTag) || bytes.size() < formatTag.size() + digestSize)
    fail("the data is not in this version's format");
  const std::string_view body = bytes.substr(formatTag.size() + digestSize);
  if (bytes.substr(formatTag.size(), digestSize) != digestOf(body))
    fail("the data is damaged");
  try {
    return nlohmann::json::from_msgpack(body).get<Message>();
  } catch (const nlohmann::json::exception &error) {
    fail("the data is not in this version's format: {}", error.what());
  }
}

template std::string encode(const Facts &);
template std::string encode(const TableBytes &);
template std::string encode(const KernelSummary &);
template std::string encode(const LinkUnit &);
template std::string encode(const ModuleImage &);
template std::string encode(const VariantRequest &);
template std::string encode(const Variant &);
template std::string encode(const std::vector<ModuleExplanation> &);
template std::vector<ModuleExplanation> decode(std::string_view);
template KernelSummary decode(std::string_view);
template LinkUnit decode(std::string_view);
template ModuleImage decode(std::string_view);
template VariantRequest decode(std::string_view);
template Variant decode(std::string_view);

} // namespace hone::protocol
