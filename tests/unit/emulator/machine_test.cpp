// Scheduling and faults.

#include "emulator/machine/device_memory.h"
#include "emulator/machine/fault.h"
#include "run_ptx.h"

#include <gtest/gtest.h>

#include <functional>

namespace hone::emulator {
namespace {

void expectResults(const PtxRun &run, const std::function<uint64_t(unsigned)> &expected) {
  for (unsigned thread = 0; thread < run.results.size(); ++thread)
    ASSERT_EQ(run.results[thread], expected(thread)) << "thread " << thread;
}

std::optional<Fault::Kind> faultOf(const std::string &code, unsigned threads = 32) {
  try {
    runPtx(code, threads);
  } catch (const Fault &fault) {
    return fault.kind;
  }
  return std::nullopt;
}

TEST(Scheduling, ReconvergesWhateverTheLayout) {
  const PtxRun run = runPtx(R"(
      mov.u32 r0, 0; bra loop;
    after: activemask.b32 r; bra end;
    odd: add.u32 r0, r0, 1; bra latch;
    loop: and.b32 r1, tid, 1; setp.eq.u32 p0, r1, 1; @p0 bra odd;
    latch: add.u32 r0, r0, 1; setp.gt.u32 p0, r0, tid; @p0 bra after; bra loop;
    end:)");
  expectResults(run, [](unsigned) { return 0xffffffff; });
}

TEST(Scheduling, GuardsAndBranchTablesAreForEachLane) {
  const PtxRun run = runPtx(R"(
      rem.u32 r0, tid, 3; table: .branchtargets zero, one, two; brx.idx r0, table;
    zero: add.u32 r, r, 100;
    one: add.u32 r, r, 10;
    two: setp.lt.u32 p0, tid, 7; @!p0 add.u32 r, r, 1;)");
  expectResults(run, [](unsigned thread) { return std::array{110, 10, 0}[thread % 3] + (thread >= 7); });
  EXPECT_EQ(run.counters.divergentBranches, 1U);
}

TEST(Scheduling, ASpinLockIsPassedAmongLanesWarpsAndBlocks) {
  PtxRun run = runPtx(R"(
    lock: atom.cas.b32 r0, [memory], 0, 1; setp.ne.u32 p0, r0, 0; @p0 bra lock;
      ld.u32 r, [memory+4]; add.u32 r1, r, 1; st.u32 [memory+4], r1; membar.gl; atom.exch.b32 r0, [memory], 0;)",
                      70, 5);
  std::ranges::sort(run.results);
  expectResults(run, [](unsigned thread) { return thread; });
}

TEST(Scheduling, ThreadsMayWaitForLaterOnes) {
  const PtxRun run = runPtx(R"(
      sub.u32 r1, 239, tid;
    wait: ld.volatile.u32 r, [memory]; setp.ne.u32 p0, r, r1; @p0 bra wait;
      red.add.u32 [memory], 1;)",
                            40, 6);
  expectResults(run, [](unsigned thread) { return 239 - thread; });
}

TEST(Scheduling, EvenAPlainLoadMayWaitForAnotherWarp) {
  const PtxRun run = runPtx(R"(
      setp.lt.u32 p0, tid, 32; @!p0 st.u32 [memory], 1;
    wait: ld.u32 r, [memory]; setp.eq.u32 p0, r, 0; @p0 bra wait;)",
                            64);
  expectResults(run, [](unsigned) { return 1; });
}

TEST(Scheduling, OtherBlocksNeverSeeHalfAVector) {
  const PtxRun run = runPtx(R"(
      mov.u32 r2, 0;
    again: add.u32 r2, r2, 1; st.volatile.v2.u32 [memory], {r2, r2}; ld.volatile.v2.u32 {r0, r1}, [memory];
      xor.b32 r0, r0, r1; or.b32 r, r, r0; setp.lt.u32 p0, r2, 100000; @p0 bra again;)",
                            1, 4);
  expectResults(run, [](unsigned) { return 0; });
}

TEST(Collectives, LanesMeetAtDifferentInstructions) {
  const PtxRun run = runPtx(R"(
      setp.lt.u32 p0, tid, 16; @p0 bra low;
      add.u32 r0, tid, 100; shfl.sync.bfly.b32 r, r0, 16, 31, -1; bra end;
    low: shfl.sync.bfly.b32 r, tid, 16, 31, -1;
    end:)");
  expectResults(run, [](unsigned thread) { return thread < 16 ? thread + 116 : thread - 16; });
}

TEST(Collectives, ShufflesKeepToTheirSegments) {
  expectResults(runPtx("shfl.sync.up.b32 r|p0, tid, 3, 0x1800, -1; selp.b64 d, 256, 0, p0;"),
                [](unsigned thread) { return thread % 8 < 3 ? thread : 256 + thread - 3; });
  expectResults(runPtx("shfl.sync.down.b32 r, tid, 3, 0x181f, -1;"),
                [](unsigned thread) { return thread % 8 > 4 ? thread : thread + 3; });
  expectResults(runPtx("shfl.sync.idx.b32 r, tid, 9, 0x181f, -1;"),
                [](unsigned thread) { return thread / 8 * 8 + 1; });
}

TEST(Collectives, GroupsFollowTheirMasks) {
  const std::string halves = "and.b32 r0, tid, 16; shl.b32 r3, 0xffff, r0;";
  expectResults(runPtx(halves + "redux.sync.add.u32 r, tid, r3;"),
                [](unsigned thread) { return thread < 16 ? 120 : 376; });
  expectResults(runPtx(halves + "setp.eq.u32 p0, tid, 3; vote.sync.any.pred p, p0, r3;"),
                [](unsigned thread) { return thread < 16; });
  expectResults(runPtx(halves + "match.all.sync.b32 r|p0, r0, r3;"),
                [](unsigned thread) { return 0xffffU << (thread & 16); });
  expectResults(runPtx("and.b32 r0, tid, 1; mov.b64 d0, {7, r0}; match.any.sync.b64 r, d0, -1;"),
                [](unsigned thread) { return 0x55555555U << thread % 2; });
  expectResults(runPtx("vote.sync.ballot.b32 r, !p, -1;", 5), [](unsigned) { return 31; });
}

TEST(Collectives, ElectOneOfEachGroup) {
  expectResults(runPtx("and.b32 r0, tid, 16; shl.b32 r3, 0xffff, r0; elect.sync r|p, r3;"),
                [](unsigned thread) { return (thread & 16) | (thread % 16 == 0); });
}

TEST(Atomics, LanesTakeTurnsAtOneAddress) {
  expectResults(runPtx("atom.global.inc.u32 r, [memory], 4;"), [](unsigned thread) { return thread % 5; });
  expectResults(
      runPtx(".shared .u32 s[2]; and.b32 r0, tid, 4; add.u32 r0, r0, s; atom.shared.add.u32 r, [r0], 1;"),
      [](unsigned thread) { return thread / 8 * 4 + thread % 4; });
  expectResults(runPtx("mov.b16 h0, 0x3c00; mov.b16 h1, 0xc000;"
                       "red.global.v2.f16.max.noftz [memory], {h0, h1}; ld.u32 r, [memory];"),
                [](unsigned) { return 0x3c00; });
}

TEST(MemoryBarriers, PhasesWaitForArrivalsAndBytes) {
  const std::string given = ".shared .b64 b; .shared .align 16 .u32 s[4]; mbarrier.init.shared.b64 [b], 3;";
  const auto resultOf = [&](const std::string &code) { return runPtx(given + code, 1).results[0]; };
  const std::string arrival = "mbarrier.arrive.shared.b64 d0, [b];",
                    test = "mbarrier.test_wait.shared.b64 p, [b], d0;";
  EXPECT_EQ(resultOf(arrival + arrival + test), 0U);
  EXPECT_EQ(resultOf(arrival + arrival + arrival + test), 1U);
  EXPECT_EQ(resultOf("mbarrier.try_wait.parity.shared.b64 p, [b], 1;"), 1U);
  EXPECT_EQ(resultOf(arrival +
                     "mbarrier.arrive.noComplete.shared.b64 d0, [b], 1; mbarrier.pending_count.b64 r, d0;"),
            2U);
  EXPECT_EQ(resultOf("mbarrier.arrive_drop.shared.b64 _, [b], 2;" + arrival + arrival + test), 1U);
  const std::string expecting = arrival + arrival + "mbarrier.arrive.expect_tx.shared.b64 d0, [b], 16;";
  EXPECT_EQ(resultOf(expecting + test), 0U);
  EXPECT_EQ(
      resultOf("st.u32 [memory+12], 6;" + expecting +
               "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [memory], 16, [b];" +
               test +
               "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [memory], [s], 16; ld.u32 r, "
               "[memory+12];"),
      13U);
}

TEST(Barriers, ReduceAndIgnoreThreadsThatHaveExited) {
  const PtxRun run =
      runPtx("setp.ge.u32 p0, tid, 50; @p0 exit; setp.ge.u32 p0, tid, 8; bar.red.popc.u32 r, 0, p0;", 128);
  expectResults(run, [](unsigned thread) { return thread < 50 ? 42 : 0; });
}

TEST(Barriers, AProducerNeedOnlyArrive) {
  const PtxRun run = runPtx(R"(
      .shared .u32 value; setp.ge.u32 p0, tid, 64; @p0 bra produce; setp.ge.u32 p0, tid, 32; @p0 bra end;
      bar.sync 1, 64; ld.shared.u32 r, [value]; bra end;
    produce: st.shared.u32 [value], 7; bar.arrive 1, 64;
    end:)",
                            96);
  expectResults(run, [](unsigned thread) { return thread < 32 ? 7 : 0; });
}

TEST(Faults, AreFoundInEveryLaneAndSpace) {
  using enum Fault::Kind;
  EXPECT_EQ(faultOf("mad.wide.u32 d0, tid, 4, memory; ld.global.u32 r, [d0+3968];"), std::nullopt);
  EXPECT_EQ(faultOf("mad.wide.u32 d0, tid, 4, memory; ld.global.u32 r, [d0+3972];"), IllegalAddress);
  EXPECT_EQ(faultOf("mad.wide.u32 d0, tid, 256, memory; st.u32 [d0], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf("mad.wide.u32 d0, tid, 256, memory; st.u32 [d0], 1;", 16), std::nullopt);
  EXPECT_EQ(faultOf("st.global.u8 [memory+-1], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf("red.add.u32 [memory+4096], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf("ld.u8 r, [d];"), IllegalAddress);
  EXPECT_EQ(faultOf("ld.global.v2.u32 {r0, r1}, [memory+4];"), MisalignedAddress);
  EXPECT_EQ(faultOf("mad.wide.u32 d0, tid, 4, memory; ld.global.u32 r, [d0+2];"), MisalignedAddress);
  EXPECT_EQ(faultOf(".shared .u8 s[31]; add.u32 r0, tid, s; st.shared.u8 [r0], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf(".shared .u32 s; st.shared.u32 [s+-4], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf(".local .u32 l; ld.local.u32 r, [l+4];"), IllegalAddress);
  EXPECT_EQ(faultOf(".local .u32 l; ld.local.u32 r, [l+-4];"), IllegalAddress);
  EXPECT_EQ(faultOf("ld.param.u32 r, [results+-4];"), IllegalAddress);
  EXPECT_EQ(faultOf("ld.const.u32 r, [tid];"), IllegalAddress);
  const std::string tile = ".shared .align 16 .b8 s[128]; .shared .b64 b;";
  EXPECT_EQ(faultOf(tile + "cp.async.cg.shared.global [s], [memory+4096], 16, 0;"), std::nullopt);
  EXPECT_EQ(faultOf(tile + "cp.async.cg.shared.global [s], [memory+4096], 16, 1;"), IllegalAddress);
  EXPECT_EQ(faultOf(tile + "cp.async.ca.shared.global [s+4], [memory], 8;"), MisalignedAddress);
  EXPECT_EQ(faultOf(tile + "cp.async.bulk.global.shared::cta.bulk_group [memory], [s], 144;"),
            IllegalAddress);
  EXPECT_EQ(faultOf(tile + "mad.lo.u32 r0, tid, 16, s; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [r0];"),
            std::nullopt);
  EXPECT_EQ(
      faultOf(tile + "mad.lo.u32 r0, tid, 16, s; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r, r1}, [r0];"),
      IllegalAddress);
  EXPECT_EQ(faultOf("wmma.store.d.sync.aligned.row.m8n8k32.s32 [memory], {r, r}, 160;"), IllegalAddress);
  EXPECT_EQ(faultOf("mbarrier.init.b64 [memory], 1;"), IllegalAddress);
  EXPECT_EQ(faultOf("call memory;"), InvalidCall);
  EXPECT_EQ(faultOf("setp.eq.u32 p0, tid, 9; @p0 trap;"), Trap);
  EXPECT_EQ(faultOf("shr.u32 r0, tid, 5; bar.sync r0;", 64), Deadlock);
}

TEST(Faults, EndlessRecursionOverflowsTheStack) {
  EXPECT_THROW(runPtx("call again;", 1, 1, ".func again() { call again; }"), Fault);
}

TEST(Refusals, NameTheInstructionAndComeOnlyIfItRuns) {
  EXPECT_NO_THROW(runPtx("@p tcgen05.fence::before_thread_sync; bra end; frobnicate; end:"));
  for (const std::string spelling : {"frobnicate.u32", "add.novel.s32", "mul.wide.s64"})
    try {
      runPtx(spelling + " d, d, d;");
      ADD_FAILURE() << spelling << " ran";
    } catch (const Error &error) {
      EXPECT_NE(std::string(error.what()).find("does not support the instruction " + spelling),
                std::string::npos);
    }
}

TEST(DeviceMemory, DoesNotHandOutWhatWasJustFreed) {
  DeviceMemory memory;
  for (const size_t size : {100, 1 << 20}) {
    const std::byte *freed = memory.allocate(size, Allocation::Kind::Device).start;
    memory.release(freed);
    for (int later = 0; later < 10; ++later)
      memory.allocate(size, Allocation::Kind::Device);
    EXPECT_EQ(memory.find(freed), nullptr);
  }
}

TEST(Loads, FromOneRegisterAreEachChecked) {
  // Without a meter, the first finds the register's pattern for the others.
  const auto run = [](const std::string &address, int last) {
    const std::string fill =
        ".shared .align 16 .u32 s[64]; mad.lo.u32 r0, tid, 4, s; st.shared.u32 [r0], tid;"
        "add.u32 r1, tid, 32; st.shared.u32 [r0+128], r1;";
    return runPtx(fill + address + "ld.shared.u32 r1, [r0]; ld.shared.u32 r2, [r0+" + std::to_string(last) +
                      "]; add.u32 r, r1, r2;",
                  32, 1, {}, false);
  };
  const std::string rows = "and.b32 r0, tid, 24; add.u32 r0, r0, s;", scattered = "xor.b32 r0, r0, 20;";
  expectResults(run("", 128), [](unsigned thread) { return 2 * thread + 32; });
  expectResults(run(rows, 228), [](unsigned thread) { return thread / 8 * 4 + 57; });
  expectResults(run(scattered, 128), [](unsigned thread) { return 2 * (thread ^ 5) + 32; });
  for (const auto &[address, offset] :
       {std::pair{std::string(), 132}, {rows, 232}, {scattered, 132}, {scattered, -4}, {rows, 2}})
    EXPECT_THROW(run(address, offset), Fault) << address << offset;
}

TEST(DeviceHeap, JoinsFreedNeighbours) {
  DeviceMemory memory;
  DeviceHeap heap(memory.allocate(2224, Allocation::Kind::Heap));
  const uint64_t first = heap.allocate(944), second = heap.allocate(800), third = heap.allocate(64);
  EXPECT_EQ(heap.allocate(1), 0U);
  EXPECT_TRUE(heap.release(first) && heap.release(third) && heap.release(second));
  EXPECT_FALSE(heap.release(second));
  EXPECT_EQ(heap.allocate(2000), first);
}

TEST(DeviceHeap, AlignsBlocks) {
  DeviceMemory memory;
  DeviceHeap heap(memory.allocate(1 << 20, Allocation::Kind::Heap));
  heap.allocate(1);
  const uint64_t block = heap.allocate(100, 1024);
  EXPECT_TRUE(block != 0 && block % 1024 == 0 && heap.release(block));
}

} // namespace
} // namespace hone::emulator
