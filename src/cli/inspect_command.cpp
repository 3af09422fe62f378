#include "cli/commands.h"
#include "gpu/kernel_origins.h"
#include "support/error.h"
#include "variant/naming.h"

namespace hone::cli {

int inspectCommand(std::span<const std::string> arguments) {
  if (arguments.empty())
    fail("nothing to inspect; name a program, library, archive or object");
  KernelOrigins all;
  for (const std::string &file : arguments) {
    KernelOrigins origins = readKernelOrigins(file);
    const size_t own = origins.byHone.size(), others = origins.byOthers.size();
    if (origins.empty())
      fmt::print("{}: no kernels\n", file);
    else
      fmt::print("{}: Hone built {} of {} kernel{}\n", file, own, own + others, own + others == 1 ? "" : "s");
    if (own > 0)
      for (const std::string &kernel : origins.byOthers)
        fmt::print("  not by Hone: {}\n", identifyEntry(kernel).name);
    all.merge(std::move(origins));
  }
  return !all.byHone.empty() && all.byOthers.empty() ? 0 : 1;
}

} // namespace hone::cli
