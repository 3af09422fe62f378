#include "cache/header_cache.h"

#include "protocol/messages.h"
#include "support/error.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace hone::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Headers : testing::Test {
  TemporaryFolder folder;
  HeaderCache cache{folder.path(), 2500};
  const std::string first = protocol::digestOf("1"), second = protocol::digestOf("2"),
                    third = protocol::digestOf("3");

  fs::path file(const std::string &key) const { return folder.path() / "headers" / key; }
};

TEST_F(Headers, OutliveTheirEviction) {
  EXPECT_FALSE(cache.find(first));
  cache.store(first, "bytes");
  const auto found = cache.find(first);
  cache.clear();
  EXPECT_EQ(found.value().bytes, "bytes");
  EXPECT_EQ(cache.usage().entries, 0U);
}

TEST_F(Headers, DamageReadsAsAbsent) {
  cache.store(first, "bytes");
  const std::string whole = readFile(file(first));
  for (const std::string &damaged : {std::string(), whole.substr(0, 40), whole.substr(0, 66), whole + "x"}) {
    writeFileAtomically(file(first), damaged);
    EXPECT_FALSE(cache.find(first));
  }
  writeFileAtomically(file(second), whole);
  EXPECT_FALSE(cache.find(second));
}

TEST_F(Headers, TheLeastRecentlyUsedGoesFirst) {
  const std::string bytes(1000, 'x');
  cache.store(first, bytes);
  cache.store(second, bytes);
  fs::last_write_time(file(first), fs::file_time_type::clock::now() - 2h);
  fs::last_write_time(file(second), fs::file_time_type::clock::now() - 1h);
  EXPECT_TRUE(cache.find(first));
  cache.store(third, bytes);
  EXPECT_TRUE(cache.find(first));
  EXPECT_FALSE(cache.find(second));
  EXPECT_EQ(cache.usage().entries, 2U);
}

TEST_F(Headers, AFolderThatOthersCanWriteIsNotUsed) {
  cache.store(first, "bytes");
  fs::permissions(file(first).parent_path(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.find(first));
  EXPECT_FALSE(cache.hasRoom());
  EXPECT_THROW(cache.store(second, "bytes"), Error);
}

TEST_F(Headers, OneMakesAnEntryForAll) {
  cache.store(second, "creates the folder");
  std::atomic<int> made = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread &thread : threads)
      thread = std::jthread([&] {
        cache.takeTurn(first, [&] {
          if (cache.find(first))
            return;
          std::this_thread::sleep_for(30ms);
          ++made;
          cache.store(first, "bytes");
        });
      });
  }
  EXPECT_EQ(made, 1);
}

} // namespace
} // namespace hone::cache
