#include "gpu/assembler.h"
#include "gpu/cubin_reader.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace hone::gpu {
namespace {

const std::string header = ".version 9.0\n.target sm_75\n.address_size 64\n";
const std::string storeKernel = header + R"(
.visible .entry store(.param .u64 target) {
  .reg .b64 address;
  ld.param.u64 address, [target];
  st.global.u32 [address], 1;
  ret;
})";

TEST(Assembler, MakesACubin) {
  const Assembly assembly = assemble(Toolkit::find(), storeKernel, "sm_80", {});
  EXPECT_TRUE(assembly.cubin.starts_with("\177ELF"));
  EXPECT_GT(readCubinResources(assembly.cubin).at("store").registers, 0U);
}

TEST(Assembler, ThrowsTheDiagnosticsOfPtxas) {
  try {
    assemble(Toolkit::find(), header + ".entry broken() { frobnicate; }", "sm_75", {});
    FAIL();
  } catch (const Error &error) {
    EXPECT_NE(std::string(error.what()).find("frobnicate"), std::string::npos) << error.what();
  }
}

TEST(Assembler, PacksImagesIntoAFatbin) {
  const FatbinImage image{FatbinImage::Kind::Ptx, "75", storeKernel};
  const std::string fatbin = packFatbin(Toolkit::find(), {&image, 1}, {{"--compress=false"}});
  EXPECT_TRUE(fatbin.starts_with("\x50\xED\x55\xBA"));
  EXPECT_NE(fatbin.find(".entry store"), std::string::npos);
}

} // namespace
} // namespace hone::gpu
