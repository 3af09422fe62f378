#include "gpu/fatbin_reader.h"

#include "gpu/binary_reading.h"

#include <lz4.h>
#include <zstd.h>

namespace hone {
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

constexpr uint32_t fatbinMagic = 0xBA55ED50;
constexpr uint16_t ptxKind = 1, cubinKind = 2;
constexpr uint64_t lz4Flag = 0x2000, zstdFlag = 0x8000, archSpecificFlag = 0x100000;
constexpr uint64_t maxExpandedSize = uint64_t{1} << 30;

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

std::string expand(const FatbinEntry &entry) {
  if (entry.expandedSize <= maxExpandedSize) {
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

} // namespace

std::string FatbinEntry::contents() const {
  std::string image = compression == Compression::None ? std::string(stored) : expand(*this);
  if (kind == Kind::Ptx)
    image.resize(std::strlen(image.c_str()));
  return image;
}

std::string_view fatbinAt(const void *start) {
  const auto *bytes = static_cast<const char *>(start);
  if (recordAt<uint32_t>({bytes, sizeof fatbinMagic}, 0) != fatbinMagic)
    return {};
  const auto header = recordAt<FileHeader>({bytes, sizeof(FileHeader)}, 0);
  return {bytes, header.headerSize + header.entriesSize};
}

std::vector<FatbinEntry> readFatbin(std::string_view fatbin) {
  const auto file = recordAt<FileHeader>(fatbin, 0);
  if (file.magic != fatbinMagic)
    fail("the device code is not a fatbin");
  std::vector<FatbinEntry> entries;
  for (std::string_view rest = sliceOf(fatbin, file.headerSize, file.entriesSize); !rest.empty();) {
    const auto header = recordAt<EntryHeader>(rest, 0);
    if (header.headerSize < sizeof header)
      fail("the device code is damaged: an image has no header");
    entries.push_back(describe(header, sliceOf(rest, header.headerSize, header.paddedSize)));
    rest.remove_prefix(header.headerSize + header.paddedSize);
  }
  return entries;
}

} // namespace hone
