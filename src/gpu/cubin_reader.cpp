#include "gpu/cubin_reader.h"

#include "gpu/binary_reading.h"

#include <elf.h>

namespace hone {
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

class ElfFile {
public:
  explicit ElfFile(std::string_view image) : image_(image), header_(recordAt<Elf64_Ehdr>(image, 0)) {
    if (!image.starts_with(ELFMAG))
      fail("the device code is damaged: a cubin is not an ELF file");
  }

  std::map<std::string_view, Elf64_Shdr> sectionsByName() const {
    std::map<std::string_view, Elf64_Shdr> sections;
    for (unsigned index = 0; index < header_.e_shnum; ++index)
      sections.emplace(string(header_.e_shstrndx, section(index).sh_name), section(index));
    return sections;
  }

  std::string_view contents(const Elf64_Shdr &section) const {
    return sliceOf(image_, section.sh_offset, section.sh_size);
  }

  std::string_view symbolName(unsigned table, uint64_t index) const {
    const Elf64_Shdr symbols = section(table);
    return string(symbols.sh_link, recordAt<Elf64_Sym>(contents(symbols), index * sizeof(Elf64_Sym)).st_name);
  }

private:
  Elf64_Shdr section(uint64_t index) const {
    return recordAt<Elf64_Shdr>(image_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string_view string(unsigned table, uint64_t offset) const {
    const std::string_view strings = contents(section(table));
    return sliceOf(strings, offset, strings.find('\0', offset) - offset);
  }

  std::string_view image_;
  Elf64_Ehdr header_;
};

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

} // namespace hone
