#include "cache/variant_entries.h"
#include "support/error.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <sys/wait.h>
#include <unistd.h>

namespace hone::cache {
namespace {
namespace fs = std::filesystem;

using protocol::Variant;

protocol::Assumptions factsFor(uint64_t value) { return {{{value, protocol::Fact::Kind::Equals}}}; }

/// About a kilobyte.
Variant variantFor(uint64_t value) {
  return {.label = {std::string(1000, static_cast<char>(value | 0x80))},
          .assumed = factsFor(value),
          .extents = {{0, 16}}};
}

class CacheTest : public testing::Test {
protected:
  fs::path onlyEntry() const { return fs::directory_iterator(folder.path() / "variants/kernel")->path(); }

  TemporaryFolder folder;
  Cache cache{folder.path()};
};

TEST_F(CacheTest, FindsOnlyTheSameKernelAndFacts) {
  store(cache, "kernel", variantFor(1));
  ASSERT_TRUE(find<Variant>(cache, "kernel", factsFor(1)));
  EXPECT_EQ(find<Variant>(cache, "kernel", factsFor(1))->label.entryName, variantFor(1).label.entryName);
  EXPECT_FALSE(find<Variant>(cache, "kernel", factsFor(2)));
  fs::copy(folder.path() / "variants/kernel", folder.path() / "variants/other");
  EXPECT_FALSE(find<Variant>(cache, "other", factsFor(1)));
}

TEST_F(CacheTest, AnyAlteredByteReadsAsAbsent) {
  store(cache, "kernel", variantFor(1));
  const std::string whole = readFile(onlyEntry());
  for (size_t at = 0; at < whole.size(); at += 7) {
    std::string altered = whole;
    altered[at] ^= 1;
    writeFileAtomically(onlyEntry(), altered);
    EXPECT_FALSE(find<Variant>(cache, "kernel", factsFor(1))) << at;
    writeFileAtomically(onlyEntry(), whole.substr(0, at));
    EXPECT_TRUE(recent<Variant>(cache, "kernel", 4).empty()) << at;
  }
}

TEST_F(CacheTest, IsPrivateAndIgnoredOnceOthersCanWriteIt) {
  store(cache, "kernel", variantFor(1));
  EXPECT_EQ(fs::status(folder.path() / "variants").permissions(), fs::perms::owner_all);
  fs::permissions(folder.path() / "variants", fs::perms::all);
  EXPECT_FALSE(find<Variant>(cache, "kernel", factsFor(1)));
  EXPECT_THROW(store(cache, "kernel", variantFor(2)), Error);
}

TEST_F(CacheTest, EvictsTheLeastRecentlyUsed) {
  const Cache small(folder.path(), 2700);
  store(small, "kernel", variantFor(1));
  fs::last_write_time(onlyEntry(), fs::file_time_type::clock::now() - std::chrono::hours(1));
  store(small, "second", variantFor(2));
  store(small, "third", variantFor(3));
  EXPECT_EQ(small.usage().entries, 2U);
  EXPECT_FALSE(find<Variant>(small, "kernel", factsFor(1)));
}

TEST_F(CacheTest, BoundsEachKernel) {
  for (size_t value = 0; value < Cache::limitPerKernel + 5; ++value)
    store(cache, "kernel", variantFor(value));
  EXPECT_EQ(cache.usage().entries, Cache::limitPerKernel);
}

TEST_F(CacheTest, ClearLeavesTheUsersFiles) {
  writeFileAtomically(folder.path() / "notes", "mine");
  store(cache, "kernel", variantFor(1));
  cache.clear();
  EXPECT_EQ(cache.usage().entries, 0U);
  EXPECT_EQ(readFile(folder.path() / "notes"), "mine");
}

TEST_F(CacheTest, ProcessesNeverSeeAHalfWrittenEntry) {
  constexpr int processes = 8;
  for (int process = 0; process < processes; ++process)
    if (fork() == 0) {
      for (int round = 0; round < 50; ++round) {
        store(cache, "kernel", variantFor(round % 3));
        if (!find<Variant>(cache, "kernel", factsFor(round % 3)))
          _exit(1);
      }
      _exit(0);
    }
  for (int process = 0; process < processes; ++process) {
    int status = 1;
    wait(&status);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(cache.usage().entries, 3U);
}

} // namespace
} // namespace hone::cache
