#include "cache/cache.h"
#include "cache/header_cache.h"
#include "cli/cache_listing.h"
#include "cli/commands.h"
#include "support/error.h"

namespace hone::cli {

constexpr double mebibyte = 1 << 20;

int cacheCommand(CacheAction action) {
  const cache::Cache variants = cache::Cache::open();
  const cache::HeaderCache headers = cache::HeaderCache::open();
  const cache::CacheUsage ofVariants = variants.usage(), ofHeaders = headers.usage();
  if (action == CacheAction::Clear) {
    variants.clear();
    variants.records().clear();
    cache::Cache::openEmulators().clear();
    headers.clear();
    fmt::print("removed {} {} and {:.1f} MiB of precompiled headers from {}\n", ofVariants.entries,
               ofVariants.entries == 1 ? "entry" : "entries", ofHeaders.bytes / mebibyte,
               variants.folder().string());
    return 0;
  }
  fmt::print("folder:  {}\nentries: {}\nsize:    {:.1f} MiB of at most {:.0f} MiB\n",
             variants.folder().string(), ofVariants.entries, ofVariants.bytes / mebibyte,
             cache::Cache::limitBytes / mebibyte);
  fmt::print("headers: {:.1f} MiB of at most {:.0f} MiB\n", ofHeaders.bytes / mebibyte,
             cache::HeaderCache::limitBytes / mebibyte);
  fmt::print("{}", describeVariants(variants));
  return 0;
}

} // namespace hone::cli
