// Which loops count as only waiting, and so as a deadlock if nobody else runs.

#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/cluster.h"

#include <gtest/gtest.h>

namespace hone::emulator {
namespace {

/// `loop` is the body of a loop that goes on while `p` is set, and `flag` points to zeros.
bool onlyWaits(const std::string &loop) {
  DeviceMemory memory;
  Program program({".version 8.0 .target sm_90 .address_size 64 .entry test(.param .u64 given) {"
                   ".reg .b64 flag, now, end; .reg .b32 r, n; .reg .pred p, q; .shared .b64 barrier;"
                   "ld.param.u64 flag, [given]; mov.b32 n, 0; mov.b64 end, -1;"
                   "again:" +
                   loop + "; @p bra again; st.u32 [flag+8], n; }"},
                  memory);
  const std::unique_ptr<Kernel> kernel =
      buildKernel(program, *program.find("test"), gpu::defaultProduct().capability());
  void *flag = memory.allocate(16, Allocation::Kind::Device).start;
  const Launch launch{.kernel = *kernel,
                      .device = gpu::defaultProduct(),
                      .memory = memory,
                      .grid = {1, 1, 1},
                      .block = {40, 1, 1},
                      .parameters = std::as_writable_bytes(std::span(&flag, 1))};
  LaunchOutput output;
  Cluster cluster;
  cluster.prepare(launch, output);
  cluster.start(0);
  for (int round = 0; round < 6 && !cluster.run(); ++round)
    if (cluster.onlyWaits())
      return true;
  return false;
}

TEST(Waiting, SpinningOnlyWaits) {
  const std::string poll = "ld.volatile.u32 r, [flag]; setp.eq.u32 p, r, 0";
  EXPECT_TRUE(onlyWaits("mov.pred p, 1"));
  EXPECT_TRUE(onlyWaits(poll));
  EXPECT_TRUE(onlyWaits("add.u32 n, n, 1;" + poll));
  EXPECT_TRUE(onlyWaits("bar.sync 0;" + poll));
  EXPECT_TRUE(onlyWaits(
      "mov.u64 now, %globaltimer; setp.lt.u64 q, now, 5; @q bra soon; nanosleep.u32 9; soon:" + poll));
  EXPECT_TRUE(onlyWaits("atom.cas.b32 r, [flag], 1, 2; setp.ne.u32 p, r, 1"));
  EXPECT_TRUE(onlyWaits("mbarrier.test_wait.parity.shared.b64 q, [barrier], 0; not.pred p, q"));
}

TEST(Waiting, LoopsThatWillEndDoNot) {
  const std::string poll = "ld.volatile.u32 r, [flag];";
  EXPECT_FALSE(onlyWaits(poll + "add.u32 n, n, 1; setp.ne.u32 p, n, r"));
  EXPECT_FALSE(onlyWaits(poll + "mov.u64 now, %clock64; setp.lt.u64 p, now, end"));
  EXPECT_FALSE(
      onlyWaits(poll + "ld.u32 r, [flag+4]; add.u32 r, r, 1; st.u32 [flag+4], r; setp.ne.u32 p, r, 0"));
  EXPECT_FALSE(
      onlyWaits(poll + "mov.pred p, 1; add.u32 n, n, 1; setp.ne.u32 q, n, 0; @q bra on; mov.pred p, 0; on:"));
  EXPECT_FALSE(
      onlyWaits(poll + "setp.eq.u32 p, r, 0; add.u32 n, n, 1; setp.eq.u32 q, n, 0; @q st.u32 [flag], 1"));
}

} // namespace
} // namespace hone::emulator
