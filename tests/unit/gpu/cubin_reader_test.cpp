#include "gpu/architectures.h"
#include "gpu/assembler.h"
#include "gpu/cubin_reader.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace hone::gpu {
namespace {

/// A kernel with a local array and shared memory, which keeps 90 registers of three widths over a barrier.
std::string spillingKernel() {
  std::string loads, stores;
  for (int i = 0; i < 10; ++i) {
    const std::string values[] = {fmt::format("r{}", i), fmt::format("d{}", i), fmt::format("d{}", i + 10),
                                  fmt::format("{{d{}, d{}}}", i + 20, i + 30)};
    const char *types[] = {"b32", "b64", "b64", "v2.b64"};
    for (int k = 0; k < 4; ++k) {
      loads += fmt::format("ld.volatile.global.{} {}, [a+{}];\n", types[k], values[k], 64 * i + 16 * k);
      stores += fmt::format("st.volatile.global.{} [a+{}], {};\n", types[k], 64 * i + 16 * k, values[k]);
    }
  }
  return R"(.version 9.0
.target sm_75
.address_size 64
.visible .entry work(.param .u64 data) .maxnreg 32 {
.local .align 8 .b8 table[400];
.shared .align 8 .b8 tile[200];
.reg .b64 a, p, d<40>;
.reg .b32 r<10>;
ld.param.u64 a, [data];
)" + loads +
         R"(mov.u64 p, table;
add.u64 p, p, d0;
st.local.u64 [p], a;
st.volatile.shared.u64 [tile], a;
bar.sync 0;
ld.local.u64 a, [table];
)" + stores +
         "ret;\n}\n";
}

TEST(CubinReader, AgreesWithPtxas) {
  for (const Architecture &architecture : architectures())
    for (const std::vector<std::string> &options : {std::vector<std::string>{"-v"}, {"-v", "-c"}}) {
      const Assembly assembly =
          assemble(Toolkit::find(), spillingKernel(), fmt::format("sm_{}", architecture.capability), options);
      const KernelResources read = readCubinResources(assembly.cubin).at("work");
      EXPECT_GT(read.spillBytes, 0U);
      EXPECT_EQ(read.code[0].wordsSpilled * 4, read.spillBytes);
      EXPECT_GT(read.code[0].wordsRefilled, 0U);
      for (const std::string &figure :
           {fmt::format(" {} bytes stack frame, {} bytes spill stores", read.stackBytes, read.spillBytes),
            fmt::format("Used {} registers", read.registers),
            fmt::format(" {} bytes smem", read.sharedBytes)})
        EXPECT_NE(assembly.messages.find(figure), std::string::npos) << figure << " in " << assembly.messages;
    }
}

TEST(CubinReader, FindsNestedLoops) {
  std::string inner;
  for (int count = 0; count < 300; ++count)
    inner += "st.volatile.global.u32 [a], j;\n";
  const std::string text = R"(.version 9.0
.target sm_75
.address_size 64
.visible .entry work(.param .u64 data) {
.reg .b64 a; .reg .b32 i, j; .reg .pred p;
ld.param.u64 a, [data];
outer: .pragma "nounroll"; st.volatile.global.u32 [a+4], 0;
inner: .pragma "nounroll"; ld.volatile.global.u32 j, [a];
)" + inner + R"(setp.ne.u32 p, j, 0; @p bra inner;
ld.volatile.global.u32 i, [a+8]; setp.ne.u32 p, i, 0; @p bra outer;
})";
  for (const Architecture &architecture : architectures()) {
    const CodeByDepth code =
        readCubinResources(
            assemble(Toolkit::find(), text, fmt::format("sm_{}", architecture.capability), {}).cubin)
            .at("work")
            .code;
    EXPECT_NEAR(code[1].others, 8, 5) << architecture.capability;
    EXPECT_NEAR(code[2].others, 306, 5) << architecture.capability;
    EXPECT_EQ(code[3].others, 0U);
  }
}

} // namespace
} // namespace hone::gpu
