#pragma once

#include <elf.h>
#include <map>
#include <string_view>
#include <vector>

namespace hone::gpu {

/// A 64-bit ELF image, of device or host code. Every member throws if what it reads is damaged.
class ElfFile {
public:
  explicit ElfFile(std::string_view image);

  bool isRelocatable() const { return header_.e_type == ET_REL; }
  std::map<std::string_view, Elf64_Shdr> sectionsByName() const;
  bool hasSectionOfType(unsigned type) const;
  /// The contents of the sections that hold instructions, in their order.
  std::vector<std::string_view> codeSections() const;
  std::string_view contents(const Elf64_Shdr &section) const;
  std::string_view symbolName(unsigned table, uint64_t index) const;

private:
  Elf64_Shdr section(uint64_t index) const;
  std::string_view string(unsigned table, uint64_t offset) const;

  std::string_view image_;
  Elf64_Ehdr header_;
};

} // namespace hone::gpu
