#include "emulator/machine/meter.h"
#include "run_ptx.h"

#include <gtest/gtest.h>

namespace hone::emulator {
namespace {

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
  EXPECT_EQ(rounds(0, "red.shared.add.u32 [r0], 1;"), 32U);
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
    return static_cast<int>(runPtx("div.rn.f32 r, r, r;").work.units.issued);
  };
  EXPECT_EXIT(std::_Exit(issuedWithout()), testing::ExitedWithCode(0), "");
}

TEST(Workload, ADivisionIsSlowIfAnyLaneHasAZero) {
  const auto issued = [](const std::string &offset) {
    return runPtx("add.u32 r0, tid, " + offset + "; cvt.rn.f32.u32 r1, r0; div.rn.f32 r, r1, 0f40400000;")
        .work.units.issued;
  };
  EXPECT_NEAR(issued("0") - issued("1"), 30, 5);
}

TEST(Workload, ASectorComesFromTheL2ForEachBlockAndFromDramOnce) {
  const model::Workload work =
      runPtx("mad.wide.u32 d0, %tid.x, 4, memory; ld.u32 r, [d0]; ld.u32 r1, [d0];", 64, 10).work;
  EXPECT_EQ(work.l2SectorsRead, 10U * 8);
  EXPECT_EQ(work.dramSectorsRead, 8U);
  EXPECT_EQ(work.dramSectorsWritten, 10U * 64 * 8 / 32);
}

TEST(Workload, ABlockWaitsForItsSlowestWarpBetweenEachPairOfBarriers) {
  const auto slowIn = [](const std::string &warp) {
    return "{ setp.ne.u32 p0, r3, " + warp +
           "; mov.u32 r0, 0; @p0 bra skip; again: add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 1000; @p1 bra again;"
           "skip: }";
  };
  const auto cycles = [](const std::string &code) {
    return runPtx("shr.u32 r3, tid, 5;" + code, 64).work.longestBlock.cycles;
  };
  const double together = cycles(slowIn("0") + slowIn("1"));
  EXPECT_NEAR(cycles(slowIn("0") + "bar.sync 0;" + slowIn("1")) / together, 2, 0.05);
}

} // namespace
} // namespace hone::emulator
