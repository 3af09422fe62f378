#include "emulator/api/core/images.h"

#include "gpu/binary_reading.h"
#include "gpu/fatbin_reader.h"
#include "support/files.h"

#include <elf.h>
#include <fatbinary_section.h>

namespace hone::emulator {
namespace {

/// PTX texts follow, each after a form feed. It is text, so its end shows as that of PTX does.
constexpr std::string_view linkedImageTitle = "PTX linked by Hone's emulator\n";
constexpr char separator = '\f';

/// A cubin ends with its two tables.
std::string_view cubinAt(const char *start) {
  const auto header = gpu::recordAt<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)}, 0);
  return {start, std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
}

DeviceCode codeInText(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  if (!text.starts_with(linkedImageTitle))
    return {.ptx = {std::string(text)}};
  DeviceCode code;
  for (size_t start = text.find(separator); start != text.npos;) {
    const size_t end = text.find(separator, ++start);
    code.ptx.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return code;
}

} // namespace

DeviceCode codeInImage(const void *image) {
  const auto *bytes = static_cast<const char *>(image);
  // No magic number holds a zero.
  if (strnlen(bytes, SELFMAG) < SELFMAG)
    return codeInText(bytes);
  if (gpu::recordAt<int>({bytes, SELFMAG}, 0) == FATBINC_MAGIC)
    return DeviceCode::fromFatbin(static_cast<const __fatBinC_Wrapper_t *>(image)->data);
  if (std::string_view(bytes, SELFMAG) == ELFMAG)
    return DeviceCode::fromCubin(cubinAt(bytes));
  return gpu::fatbinAt(image).empty() ? codeInText(bytes) : DeviceCode::fromFatbin(image);
}

DeviceCode codeInImage(std::string_view image) {
  if (image.starts_with(ELFMAG))
    return DeviceCode::fromCubin(image);
  if (!gpu::isFatbin(image))
    return codeInText(image);
  // This checks the sizes that are trusted next.
  gpu::readFatbin(image);
  return DeviceCode::fromFatbin(image.data());
}

DeviceCode codeInFile(const char *path) {
  require(path != nullptr);
  std::string contents;
  try {
    contents = readTextFile(path);
  } catch (const Error &) {
    throw ApiError{cudaErrorFileNotFound};
  }
  return codeInImage(contents);
}

std::string linkedImageOf(const DeviceCode &code) {
  std::string image(linkedImageTitle);
  for (std::string text : code.ptx) {
    std::ranges::replace(text, separator, ' ');
    image += separator + text;
  }
  return image;
}

} // namespace hone::emulator
