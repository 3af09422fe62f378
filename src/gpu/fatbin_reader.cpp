#include "gpu/fatbin_reader.h"

#include "gpu/binary_reading.h"
#include "support/pages.h"

#include <algorithm>
#include <link.h>
#include <lz4.h>
#include <optional>
#include <span>
#include <zstd.h>

namespace hone::gpu {
namespace {

// NVIDIA does not document these layouts; they are what fatbinary of CUDA 13 writes.
struct FileHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t headerSize;
  uint64_t entriesSize;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t headerSize;
  uint64_t paddedSize;
  uint32_t compressedSize;
  uint32_t optionsOffset;
  uint32_t codeVersion;
  uint32_t arch;
  uint32_t nameOffset;
  uint32_t nameSize;
  uint64_t flags;
  uint64_t reserved;
  uint64_t expandedSize;
};

/// Where `optionsOffset` points. Both offsets count from the start of the entry.
struct OptionsPlace {
  uint32_t offset;
  uint32_t size;
};

constexpr uint32_t fatbinMagic = 0xBA55ED50;
constexpr uint16_t ptxKind = 1, cubinKind = 2;
constexpr uint64_t lz4Flag = 0x2000, zstdFlag = 0x8000, archSpecificFlag = 0x100000;
constexpr uint64_t maxExpandedSize = uint64_t{1} << 30, maxFatbinSize = uint64_t{1} << 40;

FatbinEntry describe(const EntryHeader &header, std::string_view payload) {
  using enum FatbinEntry::Kind;
  using enum FatbinEntry::Compression;
  const auto compression = header.flags & zstdFlag ? Zstd : header.flags & lz4Flag ? Lz4 : None;
  return {.kind = header.kind == ptxKind     ? Ptx
                  : header.kind == cubinKind ? Cubin
                                             : Other,
          .arch = header.arch,
          .archSpecific = (header.flags & archSpecificFlag) != 0,
          .compression = compression,
          .stored = compression == None ? payload : sliceOf(payload, 0, header.compressedSize),
          .expandedSize = header.expandedSize};
}

/// So that a damaged size does not cost a gigabyte before it is found out.
bool hasPlausibleSize(const FatbinEntry &entry) {
  constexpr uint64_t bestLz4Ratio = 256, bestZstdRatio = 32768;
  const std::string_view stored = entry.stored;
  if (entry.compression == FatbinEntry::Compression::Lz4)
    return entry.expandedSize <= std::min(maxExpandedSize, stored.size() * bestLz4Ratio);
  const uint64_t stated = ZSTD_getFrameContentSize(stored.data(), stored.size());
  return entry.expandedSize <= std::min({maxExpandedSize, stored.size() * bestZstdRatio, stated});
}

std::string expand(const FatbinEntry &entry) {
  if (hasPlausibleSize(entry)) {
    std::string image(entry.expandedSize, '\0');
    const std::string_view stored = entry.stored;
    const size_t size = entry.compression == FatbinEntry::Compression::Zstd
                            ? ZSTD_decompress(image.data(), image.size(), stored.data(), stored.size())
                            : LZ4_decompress_safe(stored.data(), image.data(), stored.size(), image.size());
    if (size == image.size())
      return image;
  }
  fail("the device code is damaged: it cannot be decompressed");
}

/// Within one segment if it starts in a program or library, between whose segments lie pages that cannot be
/// read.
bool isInMemory(const char *start, uint64_t size) {
  struct Search {
    uint64_t address;
    std::optional<uint64_t> room;
  } search{.address = reinterpret_cast<uint64_t>(start)};
  dl_iterate_phdr(
      [](dl_phdr_info *file, size_t, void *data) {
        auto &[address, room] = *static_cast<Search *>(data);
        for (const Elf64_Phdr &segment : std::span(file->dlpi_phdr, file->dlpi_phnum))
          if (const uint64_t offset = address - file->dlpi_addr - segment.p_vaddr;
              segment.p_type == PT_LOAD && offset < segment.p_memsz)
            room = segment.p_memsz - offset;
        return int{room.has_value()};
      },
      &search);
  return search.room ? size <= *search.room : pagesExist(start, size);
}

} // namespace

std::string FatbinEntry::contents() const {
  std::string image = compression == Compression::None ? std::string(stored) : expand(*this);
  if (kind == Kind::Ptx)
    image.resize(std::strlen(image.c_str()));
  return image;
}

bool isFatbin(std::string_view image) {
  return image.size() >= sizeof fatbinMagic && recordAt<uint32_t>(image, 0) == fatbinMagic;
}

uint64_t sizeOfFatbin(std::string_view fatbin) {
  const auto header = recordAt<FileHeader>(fatbin, 0);
  return header.headerSize + header.entriesSize;
}

std::string_view fatbinAt(const void *start) {
  const auto *bytes = static_cast<const char *>(start);
  if (!isFatbin({bytes, sizeof fatbinMagic}))
    return {};
  const auto header = recordAt<FileHeader>({bytes, sizeof(FileHeader)}, 0);
  if (header.entriesSize > maxFatbinSize || !isInMemory(bytes, header.headerSize + header.entriesSize))
    fail("the device code is damaged: a part of it lies past its end");
  return {bytes, header.headerSize + header.entriesSize};
}

std::vector<FatbinEntry> readFatbin(std::string_view fatbin) {
  const auto file = recordAt<FileHeader>(fatbin, 0);
  if (file.magic != fatbinMagic)
    fail("the device code is not a fatbin");
  if (file.headerSize < sizeof file)
    fail("the device code is damaged: it has no header");
  std::vector<FatbinEntry> entries;
  for (std::string_view rest = sliceOf(fatbin, file.headerSize, file.entriesSize); !rest.empty();) {
    const auto header = recordAt<EntryHeader>(rest, 0);
    if (header.headerSize < sizeof header)
      fail("the device code is damaged: an image has no header");
    entries.push_back(describe(header, sliceOf(rest, header.headerSize, header.paddedSize)));
    entries.back().identifier = sliceOf(rest, header.nameOffset, header.nameSize);
    if (header.kind == ptxKind && header.optionsOffset != 0) {
      const auto place = recordAt<OptionsPlace>(rest, header.optionsOffset);
      entries.back().options = sliceOf(rest, place.offset, place.size);
    }
    rest.remove_prefix(header.headerSize + header.paddedSize);
  }
  return entries;
}

} // namespace hone::gpu
