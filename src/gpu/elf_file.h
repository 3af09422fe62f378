#pragma once

#include <elf.h>
#include <map>
#include <string_view>

namespace hone::gpu {

/// A 64-bit ELF image, of device or host code. Every member throws if what it reads is damaged.
class ElfFile {
public:
  explicit ElfFile(std::string_view image);

  std::map<std::string_view, Elf64_Shdr> sectionsByName() const;
  bool hasSectionOfType(unsigned type) const;
  std::string_view contents(const Elf64_Shdr &section) const;
  std::string_view symbolName(unsigned table, uint64_t index) const;

private:
  Elf64_Shdr section(uint64_t index) const;
  std::string_view string(unsigned table, uint64_t offset) const;

  std::string_view image_;
  Elf64_Ehdr header_;
};

} // namespace hone::gpu
