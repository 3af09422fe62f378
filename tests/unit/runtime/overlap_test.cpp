#include "fake_driver.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace hone::runtime {
namespace {

constexpr protocol::Slot writer{.type = protocol::Slot::Type::Pointer,
                                .access = protocol::Slot::Access::Write};
constexpr protocol::Slot reader{.type = protocol::Slot::Type::Pointer,
                                .access = protocol::Slot::Access::Read};
const protocol::Extent unknown;
const protocol::Extent forwards{.begin = 0};

class OverlapTest : public testing::Test {
protected:
  bool apart(uint64_t written, const protocol::Extent &writtenExtent, uint64_t read,
             const protocol::Extent &readExtent) {
    const protocol::Slot slots[] = {writer, reader};
    const uint64_t values[] = {written, read};
    const protocol::Extent extents[] = {writtenExtent, readExtent};
    const protocol::Fact facts[] = {{.group = 0}, {.group = 1}};
    memory = MemoryMap(driver, features);
    return Overlap(memory, {slots, values}, confinesWalks).respects(extents, facts);
  }

  FakeDriver fake;
  const DriverApi driver{FakeDriver::program(nullptr)};
  Features features;
  MemoryMap memory{driver, features};
  bool confinesWalks = true;
};

TEST_F(OverlapTest, ExtentsTellPiecesApartWithOneQuestionToTheDriver) {

  EXPECT_TRUE(apart(0x1000, {0, 0x100}, 0x1100, {0, 0x100}));
  EXPECT_EQ(fake.questions, 1U);
  EXPECT_TRUE(memory.reliances().empty());
  EXPECT_FALSE(apart(0x1000, {0, 0x101}, 0x1100, {0, 0x100}));
  EXPECT_FALSE(apart(0x1000, {0, 0x100}, 0x1100, {-4, 0x100}));
}

TEST_F(OverlapTest, AnIndexMayLeadFromOneAllocationIntoAnother) {
  EXPECT_FALSE(apart(0x1000, unknown, 0x2000, forwards));
  EXPECT_FALSE(apart(0x1000, {0, 0x1010}, 0x2000, {0, 0x10}));
  EXPECT_FALSE(apart(0x2000, {0, 0x100}, 0x1ff0, {0x10, 0x110}));
  EXPECT_TRUE(apart(0x1000, {0, 0x100}, 0x2000, forwards));
}

TEST_F(OverlapTest, AWalkThatStartsInsideAnAllocationStaysThere) {
  const protocol::Extent walk{.firstBegin = 0, .firstEnd = 0x100};
  EXPECT_TRUE(apart(0x1000, walk, 0x2000, walk));
  EXPECT_TRUE(apart(0x1000, {0, 0x100}, 0x2000, {.firstBegin = -4, .firstEnd = 8}));
  // Its stride may be the distance, it may begin at the end of the other, or be shifted.
  EXPECT_FALSE(apart(0x1000, {.firstBegin = 0, .firstEnd = 0x1004}, 0x2000, walk));
  EXPECT_FALSE(apart(0x1000, walk, 0x2000, {.firstBegin = -8, .firstEnd = 0}));
  EXPECT_FALSE(apart(0x2000, walk, 0x1800, walk));
  EXPECT_FALSE(apart(0x1000, walk, 0x1800, {0, 16}));
}

TEST_F(OverlapTest, WhatRestsOnAnAllocationsEndIsAskedAgainAndNotConcludedInAGraph) {
  const protocol::Extent walk{.begin = 0, .firstBegin = 0, .firstEnd = 0x100};
  EXPECT_TRUE(apart(0x1000, walk, 0x2000, walk));
  ASSERT_EQ(memory.reliances().size(), 1U);
  EXPECT_EQ(memory.reliances()[0].range, (AddressRange{0x1000, 0x2000}));
  confinesWalks = false;
  EXPECT_FALSE(apart(0x1000, walk, 0x2000, walk));
}

TEST_F(OverlapTest, TwoRangesThatTheProgramHasMappedMayBeTheSameMemory) {
  EXPECT_FALSE(apart(0x3000, {0, 0x100}, 0x5000, {0, 0x100}));
  EXPECT_FALSE(apart(0x4000, {0, 0x1100}, 0x3000, {0, 0x100}));
  EXPECT_TRUE(apart(0x3000, {0, 0x100}, 0x4000, {0, 0x100}));
  EXPECT_TRUE(apart(0x3000, {0, 0x100}, 0x3100, {0, 0x100}));
  EXPECT_TRUE(apart(0x3000, {0, 0x100}, 0x1000, {0, 0x100}));
  features.learn({.findings = {{"", Feature::MappedMemory, "it has failed"}}});
  EXPECT_FALSE(apart(0x3000, {0, 0x100}, 0x4000, {0, 0x100}));
}

TEST_F(OverlapTest, GroupsAreAsFineAsIsSafe) {
  const protocol::Slot slots[] = {writer, reader, writer, reader, reader};
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 500; ++round) {
    uint64_t values[5];
    const std::vector<protocol::Extent> extents(5, {0, 16});
    for (uint64_t &value : values)
      value = 0x1000 + random() % 128;
    protocol::Facts facts(5);
    Overlap overlap(memory, {slots, values});
    overlap.group(extents, facts);
    EXPECT_TRUE(overlap.respects(extents, facts));
    for (size_t i = 0; i < 5; ++i) {
      bool conflicts = false;
      for (size_t j = 0; j < 5; ++j)
        if (i != j && (i == 0 || i == 2 || j == 0 || j == 2) && values[i] < values[j] + 16 &&
            values[j] < values[i] + 16) {
          conflicts = true;
          EXPECT_EQ(facts[i].group, facts[j].group);
        }
      EXPECT_EQ(std::ranges::count(facts, facts[i].group, &protocol::Fact::group) > 1, conflicts);
    }
  }
}

} // namespace
} // namespace hone::runtime
