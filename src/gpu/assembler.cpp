#include "gpu/assembler.h"

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

#include <cstdio>
#include <list>
#include <sstream>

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

/// The number that stands just before `unit` in `line`, or 0.
unsigned numberBefore(const std::string &line, std::string_view unit) {
  const size_t end = line.find(unit);
  if (end == std::string::npos || end == 0)
    return 0;
  return std::strtoul(line.c_str() + line.rfind(' ', end - 1) + 1, nullptr, 10);
}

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

std::vector<KernelResources> parseResources(std::string_view messages) {
  constexpr std::string_view entry = "Compiling entry function '";
  std::vector<KernelResources> kernels;
  bool inKernel = false;
  std::istringstream lines{std::string(messages)};
  for (std::string line; std::getline(lines, line);) {
    if (const size_t at = line.find(entry); at != std::string::npos) {
      const size_t start = at + entry.size();
      kernels.push_back({.name = line.substr(start, line.find('\'', start) - start)});
      inKernel = true;
    } else if (inKernel && line.find("bytes stack frame") != std::string::npos) {
      kernels.back().stackBytes = numberBefore(line, " bytes stack frame");
      kernels.back().spillBytes = numberBefore(line, " bytes spill stores");
    } else if (inKernel && line.find(": Used ") != std::string::npos) {
      kernels.back().registers = numberBefore(line, " registers");
      kernels.back().sharedBytes = numberBefore(line, " bytes smem");
      inKernel = false;
    }
  }
  return kernels;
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
