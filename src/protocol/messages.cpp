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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slot, place, type, wantsValue, wantsAlignment, access, wanted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSummary, name, arch, archSuffix, machineCode, imageDigest,
                                   toolkitRoot, refusal, parameterSizes, parameterNames, slots, variables,
                                   work, mayWait, usesClusters, bankVariables, awaitsLink, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkUnit, moduleId, machineCode, ptx, flushToZero, specialize,
                                   hasOpenCalls, kernels, sharedKernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fact, value, kind, group)

// Only what is still needed once the numerics are fixed in the bitcode.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceOptions, arch, reordersAtomics, disabledPasses, ptxasOptions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleImage, options, compressedBitcode, bitcodeSize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remark, text, line, cure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelExplanation, summary, line, inToolkit, maxThreads, variants,
                                   arguments, tables, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleExplanation, ptx, image, relocatable, kernels)

void to_json(nlohmann::json &json, const Formula &formula) { json = formula.text(); }
void from_json(const nlohmann::json &json, Formula &formula) {
  formula = Formula::parse(json.get<std::string>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, begin, end, firstBegin, firstEnd, limits, limitBegin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, place, isWritten, isMovable, extent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shadowing, refusal, buffers, isOblivious)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchShape, grid, block, sharedBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedKernel, entryName, fatbin, shape, registers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExtraArgument, kind, formula)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Precondition, formula, otherwise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchPlan, kernels, arguments, preconditions, bankVariables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Assumptions, facts, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantLabel, entryName, imageDigest, deviceArch, assumes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Form, recipe, plan, isFavourite)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, label, assumed, extents, forms, shadowing, expectedLaunches,
                                   refusal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TunedForms, label, assumed, forms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::Result, recipe, nanoseconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::Unfinished, threads, times, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Verdict, label, assumed, clock, results, device, proven,
                                                unfinished, debt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shipment, variants, verdicts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypicalLaunch, grid, block, dynamicSharedBytes, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRequest, kernel, assumed, deviceArch, multiprocessors, image,
                                   launch, round, recipe)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocation, range, kind, device, block)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wish, request, allocations, launches, isInGraph)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SelfTest::Finding, assumption, feature, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SelfTest, device, findings, firstStreamOffset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FormReview, recipe, outcome, remark)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileAnswer, refusal, variant, reviews, warning)

namespace {

// Change it whenever what objects embed changes its meaning. The cache's keys already cover hone-jit's build.
constexpr std::string_view formatTag = "hone-4:";
constexpr std::string_view shipmentName = "hone variants, format ", shipmentFormat = "1\n";

template <class Message> std::string withChecksum(const Message &message) {
  std::string body;
  nlohmann::json::to_msgpack(nlohmann::json(message), body);
  return digestOf(body) + body;
}

template <class Message> Message fromChecksummed(std::string_view bytes) {
  const std::string_view body = bytes.substr(std::min(bytes.size(), digestSize));
  if (!bytes.starts_with(digestOf(body)))
    fail("the data is damaged");
  try {
    return nlohmann::json::from_msgpack(body).get<Message>();
  } catch (const nlohmann::json::exception &error) {
    fail("the data is not in this version's format: {}", error.what());
  }
}

} // namespace

std::string digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<uint64_t> TypicalLaunch::evaluate(const Formula &formula,
                                                std::optional<uint64_t> residentBlocks) const {
  bool known = true;
  const uint64_t value = formula.evaluate([&](const Formula::Term &term) -> uint64_t {
    if (term.kind == Formula::Kind::Value && term.place.source != Place::Source::Parameter)
      return (term.place.source == Place::Source::Grid ? grid : block)[term.place.index];
    if (term.kind == Formula::Kind::ResidentBlocks && residentBlocks)
      return *residentBlocks;
    known &= term.kind == Formula::Kind::SharedBytes;
    return dynamicSharedBytes;
  });
  return known ? std::optional(value) : std::nullopt;
}

template <class Message> std::string encode(const Message &message) {
  return fmt::format("{}{}", formatTag, withChecksum(message));
}

template <class Message> Message decode(std::string_view bytes) {
  if (!bytes.starts_with(formatTag) || bytes.size() < formatTag.size() + digestSize)
    fail("the data is not in this version's format");
  return fromChecksummed<Message>(bytes.substr(formatTag.size()));
}

std::string encodeShipment(const Shipment &shipment) {
  return fmt::format("{}{}{}", shipmentName, shipmentFormat, withChecksum(shipment));
}

Shipment decodeShipment(std::string_view bytes) {
  if (!bytes.starts_with(shipmentName))
    fail("it is not a file of `hone cache export`");
  bytes.remove_prefix(shipmentName.size());
  if (!bytes.starts_with(shipmentFormat))
    fail("it has the format of a later version of Hone");
  return fromChecksummed<Shipment>(bytes.substr(shipmentFormat.size()));
}

#define HONE_MESSAGE(Type)                                                                                   \
  template std::string encode(const Type &);                                                                 \
  template Type decode(std::string_view);
HONE_MESSAGE(Assumptions)
HONE_MESSAGE(KernelSummary)
HONE_MESSAGE(LinkUnit)
HONE_MESSAGE(ModuleImage)
HONE_MESSAGE(CompileRequest)
HONE_MESSAGE(CompileAnswer)
HONE_MESSAGE(Variant)
HONE_MESSAGE(TunedForms)
HONE_MESSAGE(Verdict)
HONE_MESSAGE(SelfTest)
HONE_MESSAGE(std::vector<Wish>)
HONE_MESSAGE(std::vector<ModuleExplanation>)

} // namespace hone::protocol
