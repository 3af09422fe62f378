#pragma once

// The cache's entries as the types of protocol/variant.h. Each is named by its kind and its assumptions.

#include "cache/cache.h"
#include "protocol/messages.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::cache {

template <class Entry> std::string nameOf(const protocol::Assumptions &assumed) {
  return fmt::format("{}-{}", Entry::kind, protocol::digestOf(protocol::encode(assumed)));
}

template <class Entry> std::optional<Entry> decodeEntry(std::string_view bytes) {
  try {
    return protocol::decode<Entry>(bytes);
  } catch (const Error &error) {
    log("ignoring a cache entry: {}", error.what());
    return std::nullopt;
  }
}

template <class Entry>
std::optional<Entry> find(const Cache &cache, const std::string &kernelKey,
                          const protocol::Assumptions &assumed) {
  const std::optional<std::string> bytes = cache.find(kernelKey, nameOf<Entry>(assumed));
  return bytes ? decodeEntry<Entry>(*bytes) : std::nullopt;
}

template <class Entry>
std::vector<Entry> recent(const Cache &cache, const std::string &kernelKey, size_t count) {
  std::vector<Entry> entries;
  for (const std::string &bytes : cache.recent(kernelKey, Entry::kind, count))
    if (std::optional<Entry> entry = decodeEntry<Entry>(bytes))
      entries.push_back(std::move(*entry));
  return entries;
}

/// An entry with pointers among its tables is left out, as those will not be the same in another run.
template <class Entry> void store(const Cache &cache, const std::string &kernelKey, const Entry &entry) {
  constexpr auto put = std::is_same_v<Entry, protocol::Verdict> ? &Cache::storeQuickly : &Cache::store;
  if (!protocol::hasAddresses(entry.assumed.tables))
    (cache.*put)(kernelKey, nameOf<Entry>(entry.assumed), protocol::encode(entry));
}

} // namespace hone::cache
