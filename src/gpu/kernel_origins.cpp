#include "gpu/kernel_origins.h"

#include "gpu/binary_reading.h"
#include "gpu/elf_file.h"
#include "gpu/fatbin_reader.h"
#include "ptx/outline.h"
#include "shim/twin_suffix.h"
#include "support/mapped_file.h"

#include <algorithm>
#include <ar.h>
#include <array>
#include <fstream>

namespace hone::gpu {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view thinArchiveMagic = "!<thin>\n", elf64Magic = ELFMAG "\2";

std::set<std::string> kernelsOfCubin(std::string_view cubin) {
  constexpr unsigned char entryFlag = 0x10;
  const ElfFile file(cubin);
  const auto sections = file.sectionsByName();
  std::set<std::string> kernels;
  if (!sections.contains(".symtab") || !sections.contains(".strtab"))
    return kernels;
  const std::string_view symbols = file.contents(sections.at(".symtab")),
                         names = file.contents(sections.at(".strtab"));
  for (size_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym))
    if (const auto symbol = recordAt<Elf64_Sym>(symbols, at); ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                                                              (symbol.st_other & entryFlag) &&
                                                              symbol.st_shndx != SHN_UNDEF)
      kernels.emplace(sliceOf(names, symbol.st_name, names.find('\0', symbol.st_name) - symbol.st_name));
  return kernels;
}

std::set<std::string> kernelsOfPtx(std::string_view ptx) {
  std::set<std::string> kernels;
  for (const ptx::KernelText &kernel : ptx::findKernels(ptx))
    kernels.emplace(kernel.name);
  return kernels;
}

/// The entries of each of `fatbins`, which lie one after another with zeros between them.
std::vector<std::vector<FatbinEntry>> splitFatbins(std::string_view fatbins) {
  std::vector<std::vector<FatbinEntry>> all;
  for (size_t at = 0; (at = fatbins.find_first_not_of('\0', at)) != fatbins.npos;
       at += sizeOfFatbin(fatbins.substr(at)))
    all.push_back(readFatbin(fatbins.substr(at)));
  return all;
}

KernelOrigins readFatbins(std::string_view fatbins) {
  KernelOrigins origins;
  for (const std::vector<FatbinEntry> &entries : splitFatbins(fatbins)) {
    // Every image has the same kernels, or the host could not register them.
    const auto image = std::ranges::find_if(
        entries, [](const FatbinEntry &entry) { return entry.kind != FatbinEntry::Kind::Other; });
    if (image == entries.end())
      continue;
    std::set<std::string> kernels =
        (image->kind == FatbinEntry::Kind::Ptx ? kernelsOfPtx : kernelsOfCubin)(image->contents());
    std::erase_if(kernels, [](const std::string &name) { return name.ends_with(shim::twinSuffix); });
    (image->identifier.starts_with(honeIdentifier) ? origins.byHone : origins.byOthers).merge(kernels);
  }
  return origins;
}

KernelOrigins readElf(std::string_view image) {
  const ElfFile file(image);
  const auto sections = file.sectionsByName();
  const auto read = [&](std::string_view name) {
    return sections.contains(name) ? readFatbins(file.contents(sections.at(name))) : KernelOrigins();
  };
  // The image of a device link repeats the kernels of relocatable code, whichever compiler has built them.
  KernelOrigins origins = read("__nv_relfatbin"), whole = read(".nv_fatbin");
  std::erase_if(whole.byOthers, [&](const std::string &name) { return origins.byHone.contains(name); });
  origins.merge(std::move(whole));
  return origins;
}

KernelOrigins readArchive(std::string_view archive) {
  KernelOrigins origins;
  for (size_t at = SARMAG; at < archive.size();) {
    const auto header = recordAt<ar_hdr>(archive, at);
    if (std::string_view(header.ar_fmag, sizeof header.ar_fmag) != ARFMAG)
      fail("the archive is damaged");
    const size_t size =
        std::strtoull(std::string(header.ar_size, sizeof header.ar_size).c_str(), nullptr, 10);
    const std::string_view member = sliceOf(archive, at + sizeof header, size);
    if (member.starts_with(elf64Magic))
      origins.merge(readElf(member));
    at += sizeof header + size + size % 2;
  }
  return origins;
}

} // namespace

void KernelOrigins::merge(KernelOrigins other) {
  byHone.merge(other.byHone);
  byOthers.merge(other.byOthers);
}

bool mayHoldKernels(const fs::path &file) {
  std::array<char, SARMAG> bytes{};
  std::ifstream(file, std::ios::binary).read(bytes.data(), bytes.size());
  const std::string_view start(bytes.data(), bytes.size());
  return start.starts_with(elf64Magic) || start == ARMAG || isFatbin(start);
}

KernelOrigins readKernelOrigins(const fs::path &file) {
  // To open a pipe would block.
  if (fs::exists(file) && !fs::is_regular_file(file))
    fail("{} is a {}; name a program, library, archive or object", file.string(),
         fs::is_directory(file) ? "folder" : "pipe or device");
  const MappedFile mapped(file);
  const std::string_view bytes = mapped.contents();
  if (bytes.starts_with(thinArchiveMagic))
    fail("{} is a thin archive; name its objects", file.string());
  if (!mayHoldKernels(file))
    fail("{} is not a program, library, archive, object or fatbin", file.string());
  try {
    return bytes.starts_with(ARMAG) ? readArchive(bytes)
           : isFatbin(bytes)        ? readFatbins(bytes)
                                    : readElf(bytes);
  } catch (const Error &error) {
    fail("cannot read {}: {}", file.string(), error.what());
  }
}

std::vector<ResourcesByFunction> readResourcesIn(const fs::path &file) {
  const MappedFile mapped(file);
  std::string_view fatbins = mapped.contents();
  if (fatbins.starts_with(elf64Magic)) {
    const ElfFile elf(fatbins);
    const auto sections = elf.sectionsByName();
    if (!sections.contains(".nv_fatbin"))
      return {readCubinResources(mapped.contents())};
    fatbins = elf.contents(sections.at(".nv_fatbin"));
  } else if (!isFatbin(fatbins)) {
    return {};
  }
  std::vector<ResourcesByFunction> resources;
  for (const std::vector<FatbinEntry> &entries : splitFatbins(fatbins))
    for (const FatbinEntry &entry : entries)
      if (entry.kind == FatbinEntry::Kind::Cubin)
        resources.push_back(readCubinResources(entry.contents()));
  return resources;
}

} // namespace hone::gpu
