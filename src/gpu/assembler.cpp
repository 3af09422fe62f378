#include "gpu/assembler.h"

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

#include <list>

namespace hone::gpu {
namespace {

/// A toolkit program whose inputs and outputs are files in memory.
class ToolRun {
public:
  ToolRun(const Toolkit &toolkit, std::string_view name) : name_(name) {
    command_.arguments = {toolkit.tool(name)};
  }

  void add(std::string argument) { command_.arguments.push_back(std::move(argument)); }

  const MemoryFile &file(std::string_view contents = {}) {
    const MemoryFile &created = files_.emplace_back(contents);
    command_.descriptors[created.descriptor()] = created.descriptor();
    return created;
  }

  /// Returns what the program printed.
  std::string run(std::span<const std::string> options,
                  const std::function<int(const Command &)> &start = runProcess) {
    command_.arguments.insert(command_.arguments.end(), options.begin(), options.end());
    const auto [status, messages] = runCaptured(command_, Streams::Both, start);
    if (status != 0)
      fail("{} failed with status {}: {}", name_, status,
           messages.substr(0, messages.find_last_not_of('\n') + 1));
    return messages;
  }

private:
  std::string name_;
  Command command_;
  std::list<MemoryFile> files_;
};

} // namespace

Assembly assemble(const Toolkit &toolkit, std::string_view ptx, std::string_view arch,
                  std::span<const std::string> options) {
  return assembleWith(runProcess, toolkit, ptx, arch, options);
}

Assembly assembleWith(const std::function<int(const Command &)> &run, const Toolkit &toolkit,
                      std::string_view ptx, std::string_view arch, std::span<const std::string> options) {
  ToolRun ptxas(toolkit, "ptxas");
  const MemoryFile &cubin = ptxas.file();
  ptxas.add(fmt::format("-arch={}", arch));
  ptxas.add(ptxas.file(ptx).path());
  ptxas.add("-o");
  ptxas.add(cubin.path());
  std::string messages = ptxas.run(options, run);
  return {cubin.read(), std::move(messages)};
}

std::string packFatbin(const Toolkit &toolkit, std::span<const FatbinImage> images,
                       std::span<const std::string> options) {
  ToolRun fatbinary(toolkit, "fatbinary");
  const MemoryFile &fatbin = fatbinary.file();
  fatbinary.add("-64");
  fatbinary.add("--create=" + fatbin.path());
  for (const FatbinImage &image : images)
    fatbinary.add(fmt::format("--image3=kind={},sm={},file={}",
                              image.kind == FatbinImage::Kind::Ptx ? "ptx" : "elf", image.arch,
                              fatbinary.file(image.contents).path()));
  fatbinary.run(options);
  return fatbin.read();
}

} // namespace hone::gpu
