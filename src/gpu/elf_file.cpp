#include "gpu/elf_file.h"

#include "gpu/binary_reading.h"

namespace hone::gpu {

ElfFile::ElfFile(std::string_view image) : image_(image), header_(recordAt<Elf64_Ehdr>(image, 0)) {
  if (!image.starts_with(ELFMAG))
    fail("the device code is damaged: a cubin is not an ELF file");
}

std::map<std::string_view, Elf64_Shdr> ElfFile::sectionsByName() const {
  std::map<std::string_view, Elf64_Shdr> sections;
  for (unsigned index = 0; index < header_.e_shnum; ++index)
    sections.emplace(string(header_.e_shstrndx, section(index).sh_name), section(index));
  return sections;
}

bool ElfFile::hasSectionOfType(unsigned type) const {
  for (unsigned index = 0; index < header_.e_shnum; ++index)
    if (section(index).sh_type == type)
      return true;
  return false;
}

std::vector<std::string_view> ElfFile::codeSections() const {
  std::vector<std::string_view> sections;
  for (unsigned index = 0; index < header_.e_shnum; ++index)
    if (section(index).sh_flags & SHF_EXECINSTR)
      sections.push_back(contents(section(index)));
  return sections;
}

std::string_view ElfFile::contents(const Elf64_Shdr &section) const {
  return sliceOf(image_, section.sh_offset, section.sh_size);
}

std::string_view ElfFile::symbolName(unsigned table, uint64_t index) const {
  const Elf64_Shdr symbols = section(table);
  return string(symbols.sh_link, recordAt<Elf64_Sym>(contents(symbols), index * sizeof(Elf64_Sym)).st_name);
}

Elf64_Shdr ElfFile::section(uint64_t index) const {
  return recordAt<Elf64_Shdr>(image_, header_.e_shoff + index * sizeof(Elf64_Shdr));
}

std::string_view ElfFile::string(unsigned table, uint64_t offset) const {
  const std::string_view strings = contents(section(table));
  return sliceOf(strings, offset, strings.find('\0', offset) - offset);
}

} // namespace hone::gpu
