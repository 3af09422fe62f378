#include "emulator/machine/block_order.h"
#include "run_ptx.h"

#include <gtest/gtest.h>

#include <set>

namespace hone::emulator {
namespace {

using model::Pipe, model::Step, model::Touch;

TEST(Counters, CountWhatAWarpDoes) {
  const report::Counters empty = runPtx("").counters;
  const auto sectors = [&](const std::string &code) {
    return runPtx(code).counters.globalSectors - empty.globalSectors;
  };
  EXPECT_EQ(sectors("ld.u32 r, [memory];"), 1U);
  EXPECT_EQ(sectors("mad.wide.u32 d0, tid, 4, memory; ld.u32 r, [d0];"), 4U);
  EXPECT_EQ(sectors("mad.wide.u32 d0, tid, 4, memory; ld.u32 r, [d0+4];"), 5U);
  EXPECT_EQ(sectors("and.b32 r0, tid, 15; mad.wide.u32 d0, r0, 4, memory; ld.u32 r, [d0];"), 2U);
  EXPECT_EQ(sectors("xor.b32 r0, tid, 5; mad.wide.u32 d0, r0, 16, memory; red.add.u32 [d0], 1;"), 16U);

  const report::Counters requests =
      runPtx("ld.u32 r, [memory]; ld.u32 r, [memory+4]; st.u32 [memory], r;").counters;
  EXPECT_EQ(requests.globalLoads - empty.globalLoads, 2U);
  EXPECT_EQ(requests.globalStores - empty.globalStores, 1U);

  const report::Counters loop =
      runPtx("again: add.u32 r, r, 1; setp.le.u32 p0, r, tid; @p0 bra again;").counters;
  EXPECT_EQ(loop.warpInstructions - empty.warpInstructions, 3U * 32);
  EXPECT_EQ(loop.divergentBranches, 31U);
}

TEST(Counters, SharedMemoryTakesARoundForEachWordOfABank) {
  const auto rounds = [](unsigned stride, const std::string &access) {
    return runPtx(".shared .align 16 .b8 s[8192]; mov.u32 r0, s; mad.lo.u32 r0, tid, " +
                  std::to_string(stride) + ", r0;" + access)
        .counters.sharedWavefronts;
  };
  EXPECT_EQ(rounds(0, "ld.shared.u32 r, [r0];"), 1U);
  EXPECT_EQ(rounds(1, "ld.shared.u8 r, [r0];"), 1U);
  EXPECT_EQ(rounds(4, "ld.shared.u32 r, [r0];"), 1U);
  EXPECT_EQ(rounds(8, "st.shared.u32 [r0], 1;"), 2U);
  EXPECT_EQ(rounds(128, "ld.shared.u32 r, [r0];"), 32U);
  EXPECT_EQ(rounds(132, "ld.shared.u32 r, [r0];"), 1U);
  EXPECT_EQ(rounds(16, "ld.shared.v2.u64 {d0, d1}, [r0];"), 4U);
  EXPECT_EQ(rounds(0, "red.shared.add.u32 [r0], tid;"), 32U);
  EXPECT_EQ(rounds(0, "red.shared.add.u32 [r0], 1;"), 1U);
}

TEST(Counters, MergedNeighboursTakeTheRoundsOfOneVector) {
  const auto rounds = [](const std::string &loads) {
    return runPtx(".shared .align 16 .b8 s[512]; mov.u32 r0, s; mad.lo.u32 r1, tid, 8, r0;" + loads)
        .counters.sharedWavefronts;
  };
  EXPECT_EQ(rounds("ld.shared.u32 r, [r1]; ld.shared.u32 r2, [r1+4];"),
            rounds("ld.shared.v2.u32 {r, r2}, [r1];"));
}

TEST(Counters, OnlyALargeLocalArrayIsInMemory) {
  const auto sectors = [](const std::string &elements) {
    return runPtx(".local .u64 l[" + elements +
                  "]; mov.u64 d0, l; mad.wide.u32 d1, %ctaid.x, 8, d0; st.local.u64 [d1], 1;")
        .counters.localSectors;
  };
  EXPECT_EQ(sectors("64"), 8U);
  EXPECT_EQ(sectors("4"), 0U);
}

TEST(Workload, NoCostIsWorkedOutOnceCountsAreForgone) {
  // The choice lasts for the process.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto issuedWithout = [] {
    forgoCounts();
    return static_cast<int>(runPtx("div.rn.f32 r, r, r;").work.allBlocks.load[Pipe::Issue]);
  };
  EXPECT_EXIT(std::_Exit(issuedWithout()), testing::ExitedWithCode(0), "");
}

TEST(Workload, ADivisionIsSlowIfAnyLaneHasAZero) {
  const auto issued = [](const std::string &offset) {
    return runPtx("add.u32 r0, tid, " + offset + "; cvt.rn.f32.u32 r1, r0; div.rn.f32 r, r1, 0f40400000;")
        .work.allBlocks.load[Pipe::Issue];
  };
  EXPECT_NEAR(issued("0") - issued("1"), 30, 5);
}

TEST(Workload, ASectorComesFromTheL2ForEachBlockAndFromDramOnce) {
  const PtxRun run = runPtx("mad.wide.u32 d0, %tid.x, 4, memory; ld.u32 r, [d0]; ld.u32 r1, [d0];", 64, 10);
  const model::GridLocality &locality = run.work.locality.acrossBlocks;
  EXPECT_EQ(run.counters.l2SectorsRead, 10U * 8);
  EXPECT_EQ(locality.compulsory[Touch::SectorsRead], 8);
  EXPECT_EQ(locality.compulsory[Touch::SectorsWritten], 10 * 64 * 8 / 32);
  EXPECT_EQ(locality.reuses.buckets[0][Touch::SectorsRead], 9 * 8);
}

// The cycles of an H200, by RRZE-HPC/gpu-benches.
TEST(Workload, AStridedLoadTakesTheL1AsLongAsOnAGpu) {
  const auto passes = [](unsigned stride) {
    return runPtx("mad.wide.u32 d0, tid, " + std::to_string(4 * stride) + ", memory; ld.global.u32 r, [d0];")
        .work.allBlocks.load[Pipe::L1];
  };
  for (const auto [stride, cycles] : {std::pair{2U, 2.0}, {4, 4}, {8, 8}, {9, 3}, {11, 3.4}, {15, 4.6}})
    EXPECT_NEAR(passes(stride) - passes(1) + 1, cycles, 0.1 * cycles) << stride;
}

TEST(Workload, WarpsThatReadOneTableAdvanceSideBySide) {
  // Each of 8 warps reads the same 32 lines in turn. On the emulator they run one after another.
  const model::Histogram reuses = runPtx("mov.u64 d0, memory; mov.u32 r0, 0; again: ld.global.u32 r1, [d0]; "
                                         "add.u32 r, r, r1; add.u64 d0, d0, 128;"
                                         "add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 32; @p0 bra again;",
                                         256)
                                      .work.locality.withinBlocks.reuses;
  EXPECT_EQ(reuses.buckets[0][Touch::Lines], 7 * 32);
}

TEST(Workload, OnlyTheFirstLoadOfASectorWaitsForIt) {
  const model::Chain chain =
      runPtx("mov.u32 r0, 0; again: .pragma \"nounroll\"; mad.wide.u32 d0, r0, 4, memory; ld.global.u32 r1, "
             "[d0];"
             "add.u32 r, r, r1; add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 64; @p0 bra again;")
          .work.longestBlock.chain;
  EXPECT_EQ(chain[Step::FirstTouch], 8);
  EXPECT_EQ(chain[Step::Reuse], 56);
}

TEST(Workload, AnUnrolledLoopWaitsForSeveralTripsAtOnce) {
  const auto waits = [](const std::string &pragma) {
    return runPtx("mov.u32 r0, 0; again: " + pragma +
                  "mad.wide.u32 d0, r0, 128, memory; ld.global.u32 r1, [d0];"
                  "add.u32 r, r, r1; add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 32; @p0 bra again;")
        .work.longestBlock.chain[Step::FirstTouch];
  };
  EXPECT_EQ(waits(".pragma \"nounroll\";"), 32);
  EXPECT_EQ(waits(""), 8);
}

TEST(Counters, EveryWordOfAVectorInLocalMemoryCounts) {
  const auto sectors = [](const std::string &stores) {
    return runPtx(".local .align 16 .u32 l[256]; mov.u64 d0, l; mad.wide.u32 d1, %ctaid.x, 16, d0;" + stores)
        .counters.localSectors;
  };
  EXPECT_EQ(
      sectors(
          "st.local.u32 [d1], r; st.local.u32 [d1+4], r; st.local.u32 [d1+8], r; st.local.u32 [d1+12], r;"),
      16U);
}

TEST(Workload, ConstantMemoryMissesOnceItOverflowsItsCache) {
  const auto misses = [](const std::string &bytes) {
    return runPtx("mov.u32 r0, 0; again: rem.u32 r1, r0, " + bytes +
                      "; mov.u32 r2, table; add.u32 r2, r2, r1; ld.const.u32 r3, [r2];"
                      "add.u32 r, r, r3; add.u32 r0, r0, 64; setp.lt.u32 p0, r0, 16384; @p0 bra again;",
                  32, 1, ".const .align 64 .b8 table[4096];")
        .work.events[model::Event::ConstantMisses];
  };
  EXPECT_EQ(misses("2048"), 0);
  EXPECT_EQ(misses("4096"), 256 - 32);
}

TEST(Sampling, TakesEachBlockOnceAndTheEndsOfTheGridEarly) {
  const Kernel kernel;
  const DeviceMemory memory;
  for (unsigned x = 1; x < 150; ++x)
    for (const unsigned y : {1, 7, 12}) {
      const BlockOrder order({.kernel = kernel,
                              .device = gpu::defaultProduct(),
                              .memory = memory,
                              .grid = {x, y, 1},
                              .sampling = Sampling{1}});
      std::set<uint64_t> seen;
      for (uint64_t position = 0; position < order.size(); ++position) {
        seen.insert(order[position]);
        ASSERT_TRUE(position != 29 || (seen.contains(0) && seen.contains(x * y - 1))) << x << " by " << y;
      }
      ASSERT_EQ(seen.size(), x * y);
      ASSERT_EQ(*seen.rbegin(), x * y - 1);
    }
}

TEST(Workload, AtomicsTakeTurnsUnlessPtxasCombinesThem) {
  const auto turns = [](const std::string &code) { return runPtx(code, 64, 5).work.turnsAtHottestSpot; };
  EXPECT_EQ(turns("red.global.add.u32 [memory], tid;"), 10);
  EXPECT_EQ(turns("red.global.inc.u32 [memory], 99;"), 320);
  EXPECT_GT(turns("red.global.add.f32 [memory], 0f3f800000;"), 2 * 320);
  EXPECT_EQ(turns("ld.global.u32 r, [memory];"), 0);
}

TEST(Workload, ABlockWaitsForItsSlowestWarpBetweenEachPairOfBarriers) {
  const auto slowIn = [](const std::string &warp) {
    return "{ setp.ne.u32 p0, r3, " + warp +
           "; mov.u32 r0, 0; @p0 bra skip; again: add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 1000; @p1 bra again;"
           "skip: }";
  };
  const auto cycles = [](const std::string &code) {
    return runPtx("shr.u32 r3, tid, 5;" + code, 64).work.longestBlock.chain[Step::Cycles];
  };
  const double together = cycles(slowIn("0") + slowIn("1"));
  EXPECT_NEAR(cycles(slowIn("0") + "bar.sync 0;" + slowIn("1")) / together, 2, 0.05);
}

} // namespace
} // namespace hone::emulator
