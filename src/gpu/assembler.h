#pragma once

#include "gpu/toolkit.h"
#include "support/process.h"

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hone::gpu {

using RegisterCaps = std::map<std::string, unsigned, std::less<>>;

struct Assembly {
  std::string cubin;
  /// What ptxas printed.
  std::string messages;
  /// The caps that Hone has put on kernels.
  RegisterCaps caps{};
};

/// Runs ptxas for `arch` ("sm_80"). Throws its diagnostics if it fails.
Assembly assemble(const Toolkit &toolkit, std::string_view ptx, std::string_view arch,
                  std::span<const std::string> options);

/// The same, where `run` starts the command and returns its status.
Assembly assembleWith(const std::function<int(const Command &)> &run, const Toolkit &toolkit,
                      std::string_view ptx, std::string_view arch, std::span<const std::string> options);

struct FatbinImage {
  enum class Kind { Cubin, Ptx };
  Kind kind;
  /// Without a prefix: "80", "90a".
  std::string arch;
  std::string contents;
};

/// Runs fatbinary.
std::string packFatbin(const Toolkit &toolkit, std::span<const FatbinImage> images,
                       std::span<const std::string> options = {});

} // namespace hone::gpu
