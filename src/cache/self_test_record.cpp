#include "cache/self_test_record.h"

#include "cache/variant_entries.h"
#include "support/environment.h"
#include "support/files.h"

namespace hone::cache {
namespace {

constexpr const char *entryName = "self-test";

std::string keyOf(const std::string &device) {
  return protocol::digestOf(fmt::format("{} {} {}", HONE_VERSION, fingerprint(selfTestProgram()), device));
}

} // namespace

std::filesystem::path selfTestProgram() { return installPrefix() / "bin/hone-selftest"; }

std::optional<protocol::SelfTest> findSelfTest(const Cache &cache, const std::string &device) {
  const std::optional<std::string> bytes = cache.records().find(keyOf(device), entryName);
  return bytes ? decodeEntry<protocol::SelfTest>(*bytes) : std::nullopt;
}

void storeSelfTest(const Cache &cache, const protocol::SelfTest &test) {
  cache.records().store(keyOf(test.device), entryName, protocol::encode(test));
}

} // namespace hone::cache
