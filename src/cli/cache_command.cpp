#include "cli/commands.h"
#include "support/error.h"
#include "variant/cache.h"

namespace hone::cli {

int cacheCommand(std::span<const std::string> arguments) {
  if (arguments.size() != 1 || (arguments[0] != "info" && arguments[0] != "clear"))
    fail("cache takes one word; write `hone cache info` or `hone cache clear`");
  const Cache cache = Cache::open();
  const auto usage = cache.usage();
  if (arguments[0] == "clear") {
    cache.clear();
    fmt::print("removed {} {} from {}\n", usage.entries, usage.entries == 1 ? "entry" : "entries",
               cache.folder().string());
    return 0;
  }
  constexpr double mebibyte = 1 << 20;
  fmt::print("folder:  {}\nentries: {}\nsize:    {:.1f} MiB of at most {:.0f} MiB\n", cache.folder().string(),
             usage.entries, usage.bytes / mebibyte, Cache::limitBytes / mebibyte);
  return 0;
}

} // namespace hone::cli
