#include "gpu/cubin_reader.h"

#include "gpu/binary_reading.h"
#include "gpu/elf_file.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace hone::gpu {
namespace {

constexpr size_t instructionBytes = 16;

enum class Attribute : uint8_t { FrameSize = 0x11, RegisterCount = 0x2f, Annotations = 0x55 };

/// Calls `visit` with each attribute in a section .nv.info or .nv.info.FUNCTION, and its data.
void forEachAttribute(std::string_view section, auto visit) {
  struct Header {
    uint8_t format;
    Attribute attribute;
    /// The size of the data that follows, if the format is `sizedFormat`.
    uint16_t value;
  };
  constexpr uint8_t sizedFormat = 4;
  while (!section.empty()) {
    const auto header = recordAt<Header>(section, 0);
    const std::string_view data =
        sliceOf(section, sizeof header, header.format == sizedFormat ? header.value : 0);
    visit(header.attribute, data);
    section.remove_prefix(sizeof header + data.size());
  }
}

unsigned countInstructions(std::string_view code) {
  constexpr uint16_t nop = 0x7918;
  size_t count = code.size() / instructionBytes;
  while (count > 0 && recordAt<uint16_t>(code, (count - 1) * instructionBytes) == nop)
    --count;
  return count;
}

constexpr uint16_t opcodeMask = 0x1ff, storeLocal = 0x187, branch = 0x147;

uint16_t opcodeOf(std::string_view instruction) { return recordAt<uint16_t>(instruction, 0) & opcodeMask; }

/// Of a load or store. They are in bits 73 to 75.
unsigned bytesMoved(std::string_view instruction) {
  constexpr unsigned widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  return widths[recordAt<uint8_t>(instruction, 9) >> 1 & 7];
}

/// In instructions, from the one after the branch. The distance in words starts at bit 34, but from sm_90 its
/// lowest 8 bits are at bit 16.
int64_t distanceOfBranch(std::string_view instruction, unsigned capability) {
  const int64_t words = recordAt<int64_t>(instruction, 0) >> 34;
  return (capability >= 90 ? words * 256 + recordAt<uint8_t>(instruction, 2) : words) / 4;
}

/// For each instruction, the loops around it. A loop reaches from a target to the last branch back there.
std::vector<unsigned> loopDepths(std::string_view code, size_t count, unsigned capability) {
  std::map<size_t, size_t> ends;
  for (size_t index = 0; index < count; ++index)
    if (const std::string_view instruction = code.substr(index * instructionBytes);
        opcodeOf(instruction) == branch)
      if (const size_t target = index + 1 + distanceOfBranch(instruction, capability); target < index)
        ends[target] = index;
  std::vector<unsigned> depths(count + 1);
  for (const auto &[start, end] : ends) {
    ++depths[start];
    --depths[end + 1];
  }
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
  return depths;
}

/// ptxas annotates each instruction that spills or refills a register.
std::set<size_t> findSpillsAndRefills(std::string_view info) {
  struct Annotation {
    uint32_t kind;
    uint32_t offset;
  };
  constexpr uint32_t spillOrRefill = 1;
  std::set<size_t> indices;
  forEachAttribute(info, [&](Attribute attribute, std::string_view data) {
    // Another kind may have another size.
    for (;
         attribute == Attribute::Annotations && !data.empty() && recordAt<uint32_t>(data, 0) == spillOrRefill;
         data.remove_prefix(sizeof(Annotation)))
      indices.insert(recordAt<Annotation>(data, 0).offset / instructionBytes);
  });
  return indices;
}

void countCode(KernelResources &function, std::string_view info, std::string_view code, unsigned capability) {
  function.instructions = countInstructions(code);
  const std::vector<unsigned> depths = loopDepths(code, function.instructions, capability);
  const std::set<size_t> spills = findSpillsAndRefills(info);
  for (size_t index = 0; index < function.instructions; ++index) {
    CodeAtDepth &counts = function.code[std::min<size_t>(depths[index], function.code.size() - 1)];
    const std::string_view instruction = code.substr(index * instructionBytes);
    if (!spills.contains(index)) {
      ++counts.others;
      continue;
    }
    const bool stores = opcodeOf(instruction) == storeLocal;
    function.spillBytes += stores ? bytesMoved(instruction) : 0;
    (stores ? counts.wordsSpilled : counts.wordsRefilled) += std::max(bytesMoved(instruction) / 4, 1U);
  }
}

} // namespace

ResourcesByFunction readCubinResources(std::string_view cubin) {
  const ElfFile file(cubin);
  const auto sections = file.sectionsByName();
  const auto contentsOf = [&](const std::string &name) {
    return sections.contains(name) ? file.contents(sections.at(name)) : "";
  };

  ResourcesByFunction functions;
  forEachAttribute(contentsOf(".nv.info"), [&](Attribute attribute, std::string_view data) {
    if (attribute != Attribute::RegisterCount && attribute != Attribute::FrameSize)
      return;
    const std::string name(file.symbolName(sections.at(".nv.info").sh_link, recordAt<uint32_t>(data, 0)));
    KernelResources &function = functions[name];
    (attribute == Attribute::FrameSize ? function.stackBytes : function.registers) =
        recordAt<uint32_t>(data, sizeof(uint32_t));
  });

  // From sm_90, the shared memory of a linked kernel begins with the part that the system reserves.
  const uint64_t reserved = !file.isRelocatable() && sections.contains(".nv.shared.reserved.0") ? 1024 : 0;
  const unsigned capability = recordAt<Elf64_Ehdr>(cubin, 0).e_flags >> 8 & 0xff;
  for (auto &[name, function] : functions) {
    countCode(function, contentsOf(".nv.info." + name), contentsOf(".text." + name), capability);
    if (const auto shared = sections.find(".nv.shared." + name); shared != sections.end())
      function.sharedBytes = std::max(shared->second.sh_size, reserved) - reserved;
  }
  return functions;
}

} // namespace hone::gpu
