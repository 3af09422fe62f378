#include "gpu/cubin_reader.h"

#include "gpu/binary_reading.h"
#include "gpu/elf_file.h"

namespace hone::gpu {
namespace {

/// The section .nv.info is a list of these.
struct AttributeHeader {
  uint8_t format;
  uint8_t attribute;
  /// If the format is `sizedFormat`, the size of the data that follows.
  uint16_t value;
};

struct FunctionAttribute {
  uint32_t symbol;
  uint32_t value;
};

constexpr uint8_t sizedFormat = 4;
constexpr uint8_t frameSizeAttribute = 0x11, registerCountAttribute = 0x2f;

unsigned countInstructions(std::string_view code) {
  constexpr size_t instructionBytes = 16;
  constexpr uint16_t nop = 0x7918;
  size_t count = code.size() / instructionBytes;
  while (count > 0 && recordAt<uint16_t>(code, (count - 1) * instructionBytes) == nop)
    --count;
  return count;
}

} // namespace

ResourcesByFunction readCubinResources(std::string_view cubin) {
  const ElfFile file(cubin);
  ResourcesByFunction functions;
  const auto sections = file.sectionsByName();
  const auto info = sections.find(".nv.info");
  for (std::string_view rest = info != sections.end() ? file.contents(info->second) : ""; !rest.empty();) {
    const auto header = recordAt<AttributeHeader>(rest, 0);
    const std::string_view data =
        sliceOf(rest, sizeof header, header.format == sizedFormat ? header.value : 0);
    if (header.attribute == registerCountAttribute || header.attribute == frameSizeAttribute) {
      const auto [symbol, value] = recordAt<FunctionAttribute>(data, 0);
      ThreadResources &function = functions[std::string(file.symbolName(info->second.sh_link, symbol))];
      (header.attribute == registerCountAttribute ? function.registers : function.stackBytes) = value;
    }
    rest.remove_prefix(sizeof header + data.size());
  }
  for (auto &[name, function] : functions)
    if (const auto code = sections.find(".text." + name); code != sections.end())
      function.instructions = countInstructions(file.contents(code->second));
  return functions;
}

} // namespace hone::gpu
