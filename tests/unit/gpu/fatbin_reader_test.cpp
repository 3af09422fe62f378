#include "gpu/assembler.h"
#include "gpu/cubin_reader.h"
#include "gpu/fatbin_reader.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>

namespace hone::gpu {
namespace {

const std::string ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry work(.param .u64 index) {
.local .b8 table[400];
.reg .b64 d<2>;
ld.param.u64 d0, [index];
mov.u64 d1, table;
add.u64 d1, d1, d0;
st.local.u64 [d1], d0;
ld.local.u64 d1, [table];
st.global.u64 [d0], d1;
ret;
}
)";

const Assembly &assembly() {
  static const Assembly assembled = assemble(Toolkit::find(), ptx, "sm_80", {});
  return assembled;
}

std::string fatbinWith(const std::string &option) {
  const FatbinImage images[] = {{FatbinImage::Kind::Cubin, "80", assembly().cubin},
                                {FatbinImage::Kind::Ptx, "80", ptx}};
  return packFatbin(Toolkit::find(), images, std::vector{option});
}

void readAll(std::string_view fatbin) {
  for (const FatbinEntry &entry : readFatbin(fatbin))
    if (const std::string image = entry.contents(); entry.kind == FatbinEntry::Kind::Cubin)
      readCubinResources(image);
}

TEST(FatbinReader, ReadsEachCompression) {
  using enum FatbinEntry::Compression;
  for (const auto &[option, compression] : {std::pair{"--compress=false", None},
                                            {"--compress-mode=speed", Lz4},
                                            {"--compress-mode=size", Zstd}}) {
    const std::string fatbin = fatbinWith(option);
    EXPECT_EQ(fatbinAt(fatbin.data()).size(), fatbin.size());
    const std::vector<FatbinEntry> entries = readFatbin(fatbin);
    ASSERT_EQ(entries.size(), 2U);
    EXPECT_EQ(entries[0].contents(), assembly().cubin);
    EXPECT_EQ(entries[1].kind, FatbinEntry::Kind::Ptx);
    EXPECT_EQ(entries[1].arch, 80U);
    EXPECT_EQ(entries[1].compression, compression);
    EXPECT_NE(entries[1].contents().find("st.global.u64 [d0], d1;"), std::string::npos);
  }
}

TEST(FatbinReader, DamageIsReadOrGivesAnError) {
  const std::string intact = fatbinWith("--compress-mode=speed");
  EXPECT_THROW(readFatbin(intact.substr(0, intact.size() - 1)), Error);
  int rejected = 0;
  for (size_t position = 0; position < intact.size(); ++position) {
    std::string damaged = intact;
    damaged[position] ^= 0x41;
    try {
      readAll(damaged);
    } catch (const Error &) {
      ++rejected;
    }
  }
  EXPECT_GT(rejected, 50);
}

TEST(FatbinReader, RandomDamageIsReadOrGivesAnError) {
  constexpr uint64_t extremes[] = {0,         1, 0x7fffffff, 0xffffffff, uint64_t{1} << 63, UINT64_MAX - 63,
                                   UINT64_MAX};
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): a failure must be repeatable
  for (const char *option : {"--compress=false", "--compress-mode=size"}) {
    const std::string intact = fatbinWith(option);
    int rejected = 0;
    for (int round = 0; round < 3000; ++round) {
      std::string damaged = intact;
      for (uint64_t changes = 1 + random() % 8; changes > 0; --changes)
        std::memcpy(&damaged[random() % (damaged.size() / 4 - 1) * 4],
                    &extremes[random() % std::size(extremes)], 1 << random() % 4);
      try {
        readAll(damaged);
      } catch (const Error &) {
        ++rejected;
      }
    }
    EXPECT_GT(rejected, 50);
  }
}

TEST(FatbinReader, ASizePastTheProgramsMemoryIsAnError) {
  static const uint64_t header[] = {0x0010'0001'BA55'ED50, uint64_t{1} << 32};
  EXPECT_THROW(fatbinAt(header), Error);
  const std::vector onHeap{header[0], uint64_t{1} << 39};
  EXPECT_THROW(fatbinAt(onHeap.data()), Error);
}

} // namespace
} // namespace hone::gpu
