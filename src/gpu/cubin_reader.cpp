#include "gpu/cubin_reader.h"

#include "gpu/binary_reading.h"

#include <elf.h>
#include <optional>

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

  std::optional<Elf64_Shdr> find(std::string_view name) const {
    for (unsigned index = 0; index < header_.e_shnum; ++index)
      if (string(header_.e_shstrndx, section(index).sh_name) == name)
        return section(index);
    return std::nullopt;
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

} // namespace

ResourcesByFunction readCubinResources(std::string_view cubin) {
  const ElfFile file(cubin);
  ResourcesByFunction functions;
  const std::optional<Elf64_Shdr> info = file.find(".nv.info");
  for (std::string_view rest = info ? file.contents(*info) : ""; !rest.empty();) {
    const auto header = recordAt<AttributeHeader>(rest, 0);
    const std::string_view data =
        sliceOf(rest, sizeof header, header.format == sizedFormat ? header.value : 0);
    if (header.attribute == registerCountAttribute || header.attribute == frameSizeAttribute) {
      const auto [symbol, value] = recordAt<FunctionAttribute>(data, 0);
      ThreadResources &function = functions[std::string(file.symbolName(info->sh_link, symbol))];
      (header.attribute == registerCountAttribute ? function.registers : function.stackBytes) = value;
    }
    rest.remove_prefix(sizeof header + data.size());
  }
  return functions;
}

} // namespace hone
