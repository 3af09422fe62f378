#include "cli/commands.h"
#include "gpu/kernel_origins.h"
#include "protocol/naming.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::cli {

int inspectCommand(const Words &files) {
  if (files.empty())
    fail("nothing to inspect; name a program, library, archive or object");
  bool anyByHone = false, anyInDoubt = false;
  for (const std::string &file : files) {
    gpu::KernelOrigins origins;
    try {
      origins = gpu::readKernelOrigins(file);
    } catch (const Error &error) { // `hone inspect build/*` goes on to the next.
      std::fflush(stdout);
      printNote(fmt::format("error: {}", error.what()));
      anyInDoubt = true;
      continue;
    }
    const size_t own = origins.byHone.size(), others = origins.byOthers.size();
    if (origins.empty())
      fmt::print("{}: no kernels\n", file);
    else
      fmt::print("{}: Hone built {} of {} kernel{}\n", file, own, own + others, own + others == 1 ? "" : "s");
    if (own > 0)
      for (const std::string &kernel : origins.byOthers)
        fmt::print("  not by Hone: {}\n", protocol::identifyEntry(kernel).name);
    anyByHone |= own > 0;
    anyInDoubt |= others > 0;
  }
  return anyByHone && !anyInDoubt ? 0 : 1;
}

} // namespace hone::cli
