#include "gpu/cubin_reader.h"

#include "gpu/binary_reading.h"
#include "gpu/elf_file.h"

#include <algorithm>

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

/// The bytes that an instruction stores to local memory. Its width is in bits 73 to 75.
unsigned bytesStoredLocally(std::string_view instruction) {
  constexpr uint16_t opcodeMask = 0x1ff, storeLocal = 0x187;
  constexpr unsigned widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  if ((recordAt<uint16_t>(instruction, 0) & opcodeMask) != storeLocal)
    return 0;
  return widths[recordAt<uint8_t>(instruction, 9) >> 1 & 7];
}

/// The bytes that a function spills. ptxas annotates each instruction that spills or refills a register.
unsigned countSpillBytes(std::string_view info, std::string_view code) {
  struct Annotation {
    uint32_t kind;
    uint32_t offset;
  };
  constexpr uint32_t spillOrRefill = 1;
  unsigned bytes = 0;
  forEachAttribute(info, [&](Attribute attribute, std::string_view data) {
    for (; attribute == Attribute::Annotations && !data.empty(); data.remove_prefix(sizeof(Annotation))) {
      // Another kind may have another size.
      if (recordAt<uint32_t>(data, 0) != spillOrRefill)
        return;
      bytes += bytesStoredLocally(sliceOf(code, recordAt<Annotation>(data, 0).offset, instructionBytes));
    }
  });
  return bytes;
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
  for (auto &[name, function] : functions) {
    const std::string_view code = contentsOf(".text." + name);
    function.instructions = countInstructions(code);
    function.spillBytes = countSpillBytes(contentsOf(".nv.info." + name), code);
    if (const auto shared = sections.find(".nv.shared." + name); shared != sections.end())
      function.sharedBytes = std::max(shared->second.sh_size, reserved) - reserved;
  }
  return functions;
}

} // namespace hone::gpu
