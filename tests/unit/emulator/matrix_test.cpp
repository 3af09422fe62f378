// mma against the formulas that the PTX ISA gives for each of its shapes.

#include "emulator/machine/fault.h"
#include "emulator/machine/simd.h"
#include "run_ptx.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <random>

namespace hone::emulator {
namespace {

/// Row and column of a lane's element `i`, where g is lane / 4 and t is lane % 4.
using Layout = std::function<std::pair<int, int>(int g, int t, int i)>;
#define AT(row, column)                                                                                      \
  Layout([]([[maybe_unused]] int g, [[maybe_unused]] int t, [[maybe_unused]] int i) {                        \
    return std::pair<int, int>(row, column);                                                                 \
  })

struct Type {
  int bits;
  /// Of 0 to 3, or for a result of any small number.
  uint64_t (*encode)(int);
};

uint64_t asHalf(int value) { return std::bit_cast<uint16_t>(static_cast<_Float16>(value)); }
uint64_t asFloat(int value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }
uint64_t asInteger(int value) { return value; }

constexpr Type f16{16, asHalf}, f32{32, asFloat}, s32{32, asInteger}, s8{8, asInteger}, s4{4, asInteger},
    b1{1, asInteger};
constexpr Type bf16{16, [](int value) { return asFloat(value) >> 16; }};
constexpr Type f64{64, [](int value) { return std::bit_cast<uint64_t>(static_cast<double>(value)); }};
constexpr Type e5m2{8, [](int value) { return asHalf(value) >> 8; }};
constexpr Type e4m3{8, [](int value) { return std::array<uint64_t, 4>{0, 0x38, 0x40, 0x44}[value]; }};

struct Form {
  std::string spelling;
  int m, k;
  Type factor, sum;
  Layout a, b, c = AT(g + i / 2 * 8, 2 * t + i % 2);
};

using Matrix = std::function<int(int lane, int row, int column)>;

uint64_t wordOf(const Type &type, const Layout &layout, const Matrix &matrix, int lane, int index) {
  const int perWord = std::max(32 / type.bits, 1);
  uint64_t word = 0;
  for (int part = 0; part < perWord; ++part) {
    const auto [row, column] = layout(lane / 4, lane % 4, index * perWord + part);
    word |= type.encode(matrix(lane, row, column)) << part * type.bits;
  }
  return word;
}

void check(const Form &form) {
  const bool inQuadPairs = form.m * form.k * form.factor.bits < 1024;
  const auto randomMatrix = [&](unsigned seed) -> Matrix {
    return [=, &form](int lane, int row, int column) {
      std::minstd_rand random(seed + 4 * (row * 256 + column + (inQuadPairs ? lane / 4 % 4 * 65536 : 0)));
      random.discard(2);
      return static_cast<int>(random() >> 8) % (form.factor.bits == 1 ? 2 : 4);
    };
  };
  const Matrix a = randomMatrix(1), b = randomMatrix(2), c = randomMatrix(3);
  const Matrix d = [&](int lane, int row, int column) {
    int sum = c(lane, row, column);
    for (int k = 0; k < form.k; ++k)
      sum += form.spelling.ends_with("xor.popc") ? a(lane, row, k) ^ b(lane, k, column)
                                                 : a(lane, row, k) * b(lane, k, column);
    return sum;
  };

  std::string code = "setp.eq.u32 p0, 0, 0;";
  const auto wordsOf = [&](const Type &type, int elements) {
    return elements * (inQuadPairs ? 4 : 1) / 32 / std::max(32 / type.bits, 1);
  };
  const auto operand = [&](char name, const Type &type, int elements, const Layout &layout,
                           const Matrix &matrix) {
    const int words = wordsOf(type, elements), bits = std::max(type.bits, 32);
    code += fmt::format(".reg .b{} m{}<{}>;", bits, name, words);
    std::string list;
    for (int index = 0; index < words; ++index) {
      list += fmt::format("{}m{}{}", index == 0 ? "" : ",", name, index);
      for (int lane = 0; lane < 32; ++lane)
        code += fmt::format("setp.eq.u32 p0, tid, {}; @p0 mov.b{} m{}{}, {};", lane, bits, name, index,
                            wordOf(type, layout, matrix, lane, index));
    }
    return "{" + list + "}";
  };
  const std::string left = operand('a', form.factor, form.m * form.k, form.a, a),
                    right = operand('b', form.factor, form.k * 8, form.b, b),
                    sums = operand('c', form.sum, form.m * 8, form.c, c);
  code += fmt::format("mma.sync.aligned.{} {}, {}, {}, {};", form.spelling, sums, left, right, sums);
  for (int index = 0; index < wordsOf(form.sum, form.m * 8); ++index) {
    const PtxRun run = runPtx(code + fmt::format(form.sum.bits == 64 ? fmt::runtime("mov.b64 d, mc{};")
                                                                     : fmt::runtime("mov.b32 r, mc{};"),
                                                 index));
    for (int lane = 0; lane < 32; ++lane)
      ASSERT_EQ(run.results[lane], wordOf(form.sum, form.c, d, lane, index))
          << form.spelling << ", register " << index << ", lane " << lane;
  }
}

enum class Simd : uint8_t { Plain, Avx2, Avx512 };

/// Each test runs with each set of instructions that this processor has.
class Matrices : public testing::TestWithParam<Simd> {
  void SetUp() override {
    if (static_cast<int>(GetParam()) > hasWide_ + hasWidest_)
      GTEST_SKIP();
    useWideSimd = GetParam() >= Simd::Avx2;
    useWidestSimd = GetParam() == Simd::Avx512;
  }
  void TearDown() override {
    useWideSimd = hasWide_;
    useWidestSimd = hasWidest_;
  }

  const bool hasWide_ = useWideSimd, hasWidest_ = useWidestSimd;
};

INSTANTIATE_TEST_SUITE_P(Processors, Matrices, testing::Values(Simd::Plain, Simd::Avx2, Simd::Avx512));

TEST_P(Matrices, FloatingPointProducts) {
  const Layout a16 = AT(g + (i & 2) * 4, 2 * t + i % 2 + (i & 4) * 2),
               b16 = AT(2 * t + i % 2 + (i & 2) * 4, g);
  const Layout a32 = AT(g + i % 2 * 8, t + i / 2 * 4), b32 = AT(t + 4 * i, g);
  const Layout a8 = AT(g + (i & 4) * 2, 4 * t + i % 4 + (i & 8) * 2), b8 = AT(4 * t + i % 4 + (i & 4) * 4, g);
  for (const Form &form :
       std::initializer_list<Form>{{"m16n8k8.row.col.f16.f16.f16.f16", 16, 8, f16, f16, a16, b16},
                                   {"m16n8k16.row.col.f32.f16.f16.f32", 16, 16, f16, f32, a16, b16},
                                   {"m16n8k16.row.col.f32.bf16.bf16.f32", 16, 16, bf16, f32, a16, b16},
                                   {"m16n8k4.row.col.f32.tf32.tf32.f32", 16, 4, f32, f32, a32, b32},
                                   {"m16n8k8.row.col.f32.tf32.tf32.f32", 16, 8, f32, f32, a32, b32},
                                   {"m8n8k4.row.col.f64.f64.f64.f64", 8, 4, f64, f64, a32, b32},
                                   {"m16n8k16.row.col.rz.f64.f64.f64.f64", 16, 16, f64, f64, a32, b32},
                                   {"m16n8k32.row.col.f32.e4m3.e4m3.f32", 16, 32, e4m3, f32, a8, b8},
                                   {"m16n8k16.row.col.f16.e5m2.e5m2.f16", 16, 16, e5m2, f16, a8, b8}})
    check(form);
}

TEST_P(Matrices, FourProductsAtOnce) {
  check({"m8n8k4.row.col.f16.f16.f16.f16", 8, 4, f16, f16, AT(t + (g & 4), i), AT(i, t + (g & 4)),
         AT(t + (g & 4), i)});
  check({"m8n8k4.col.row.f32.f16.f16.f32", 8, 4, f16, f32, AT(i + (g & 4), t), AT(t, i + (g & 4)),
         AT((t & 1) + (i & 2) + (g & 4), (i & 4) + (t & 2) + (i & 1))});
}

TEST_P(Matrices, IntegerProducts) {
  const Layout a8 = AT(g + (i & 4) * 2, 4 * t + i % 4 + (i & 8) * 2), b8 = AT(4 * t + i % 4 + (i & 4) * 4, g);
  const Layout a4 = AT(g + (i & 8), 8 * t + i % 8 + (i & 16) * 2), b4 = AT(8 * t + i % 8 + (i & 8) * 4, g);
  const Layout a1 = AT(g + (i & 32) / 4, 32 * t + i % 32 + (i & 64) * 2),
               bits = AT(32 * t + i % 32 + (i & 32) * 4, g);
  for (const Form &form :
       std::initializer_list<Form>{{"m8n8k16.row.col.s32.u8.s8.s32", 8, 16, s8, s32, a8, b8},
                                   {"m16n8k32.row.col.satfinite.s32.s8.s8.s32", 16, 32, s8, s32, a8, b8},
                                   {"m8n8k32.row.col.s32.s4.u4.s32", 8, 32, s4, s32, a4, b4},
                                   {"m16n8k64.row.col.s32.s4.s4.s32", 16, 64, s4, s32, a4, b4},
                                   {"m8n8k128.row.col.s32.b1.b1.s32.xor.popc", 8, 128, b1, s32, a1, bits},
                                   {"m16n8k256.row.col.s32.b1.b1.s32.and.popc", 16, 256, b1, s32, a1, bits}})
    check(form);
}

TEST_P(Matrices, IntegerSumsWrapOrSaturate) {
  const auto sum = [](const char *modifier) {
    return runPtx(
               fmt::format(
                   "mov.b32 r0, 0x01010101; mov.b32 r1, 0x7fffffff;"
                   "mma.sync.aligned.m8n8k16.row.col{}.s32.s8.s8.s32 {{r, r2}}, {{r0}}, {{r0}}, {{r1, r1}};",
                   modifier))
        .results[0];
  };
  EXPECT_EQ(sum(""), 0x8000000fU);
  EXPECT_EQ(sum(".satfinite"), 0x7fffffffU);
}

TEST_P(Matrices, IntegersKeepTheirSigns) {
  const auto sum = [](const char *shape, const char *types) {
    return static_cast<int32_t>(
        runPtx(fmt::format("mov.b32 r0, 0x88888888; mov.b32 r1, 0;"
                           "mma.sync.aligned.{}.row.col.s32.{}.s32 {{r, r2}}, {{r0}}, {{r0}}, {{r1, r1}};",
                           shape, types))
            .results[0]);
  };
  EXPECT_EQ(sum("m8n8k16", "s8.u8"), 16 * -120 * 136);
  EXPECT_EQ(sum("m8n8k16", "u8.u8"), 16 * 136 * 136);
  EXPECT_EQ(sum("m8n8k32", "u4.s4"), 32 * 8 * -8);
}

TEST_P(Matrices, DoublesAreFused) {
  // Four times (1 + 2^-30)^2, from -4 - 2^-27. Only the last product's 2^-60 is not lost in a large sum.
  const PtxRun run = runPtx("mov.b64 d0, 0x3ff0000000400000; mov.b64 d1, 0xc010000000800000;"
                            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d, d2}, {d0}, {d0}, {d1, d1};");
  EXPECT_EQ(run.results, std::vector<uint64_t>(32, f64.encode(1) - (uint64_t{60} << 52)));
}

TEST_P(Matrices, LoadsAndStoresTranspose) {
  // Element i of the first 16 × 16 halves is i. They are read by rows and written by columns.
  const std::string start =
      ".shared .align 128 .b16 s[512]; .reg .b32 m<4>; mad.lo.u32 r0, tid, 16, s;"
      "mad.lo.u32 m0, tid, 0x80008, 0x10000; add.u32 m1, m0, 0x20002; add.u32 m2, m1, 0x20002;"
      "add.u32 m3, m2, 0x20002; st.shared.v4.b32 [r0], {m0, m1, m2, m3};";
  const PtxRun whole =
      runPtx(start + "wmma.load.c.sync.aligned.row.m16n16k16.shared.f16 {m0, m1, m2, m3}, [s];"
                     "wmma.store.d.sync.aligned.col.m16n16k16.shared.f16 [s+512], {m0, m1, m2, m3};"
                     "ld.shared.b32 r, [r0+512];");
  const PtxRun tile = runPtx(start + "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {r}, [r0];");
  for (unsigned lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(whole.results[lane], (lane % 2 * 128 + lane / 2) * 0x10001 + (16 << 16));
    EXPECT_EQ(tile.results[lane], (lane % 4 * 16 + lane / 4) * 0x10001 + (8 << 16));
  }
}

TEST_P(Matrices, FloatsAreRoundedOnce) {
  // Each of the 8 products is 2^-26, too little to change 1 in single precision; together they do.
  const PtxRun run = runPtx(
      "mov.b32 r0, 0x08000800; mov.b32 r1, 0x3f800000;"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r, r0, r2, r3}, {r0, r0}, {r0}, {r1, r1, r1, r1};");
  EXPECT_EQ(run.results, std::vector<uint64_t>(32, 0x3f800001));
}

TEST_P(Matrices, SparseProductsSkipWhatHasNoPartner) {
  // A has the first two of each four elements, which are 1. In B those are 2, and the others infinite.
  const PtxRun run = runPtx(
      "and.b32 r0, tid, 1; setp.eq.u32 p0, r0, 0; selp.b32 r0, 0x40004000, 0x7c007c00, p0;"
      "mov.b32 r1, 0x3c003c00; mov.b32 r3, 0x44444444;"
      "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r, r2}, {r1, r1}, {r0, r0}, {r, r}, r3, 0;");
  EXPECT_EQ(run.results, std::vector<uint64_t>(32, asHalf(16) * 0x10001));
}

TEST_P(Matrices, WidestProductOfTwoWarpgroups) {
  // With no strides, every tile of A and B is the same 128 bytes of ones.
  std::string sums = "m0";
  for (int index = 1; index < 128; ++index)
    sums += fmt::format(", m{}", index);
  const PtxRun run =
      runPtx(".reg .f32 m<128>; .shared .align 128 .b8 s[128]; and.b32 r0, tid, 31; mad.lo.u32 r0, r0, 4, s;"
             "st.shared.u32 [r0], 0x38383838; mov.u64 d0, s; shr.u64 d0, d0, 4; mov.b32 r1, 0x44444444;"
             "wgmma.mma_async.sp.sync.aligned.m64n256k64.f32.e4m3.e4m3 {" +
                 sums +
                 "}, d0, d0, r1, 0, 0, 1, 1;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; add.f32 r, m0, m127;",
             256);
  EXPECT_EQ(run.results, std::vector<uint64_t>(256, asFloat(64)));
  // A row of 32 bytes for each of A's 64, and one of 64 for each of B's 256, besides the 8 stores.
  EXPECT_EQ(run.counters.sharedWavefronts, 2 * (64 * 32 + 256 * 64) / 128 + 8U);
}

TEST_P(Matrices, DescriptorsStayInSharedMemory) {
  const auto multiply = [](const char *descriptor) {
    runPtx(fmt::format(".shared .align 128 .b8 s[4096]; mov.u32 r0, s; mov.u64 d0, {};"
                       "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {{r, r1}}, d0, d0, 0, 1, 1, 0, 0;",
                       descriptor),
           128);
  };
  EXPECT_NO_THROW(multiply("0x40"));
  // Below its start, past its end, and with strides that lead out of it.
  for (const char *descriptor : {"0", "0x3fff", "0x100000000040", "-1"})
    EXPECT_THROW(multiply(descriptor), Fault) << descriptor;
}

TEST_P(Matrices, Transposition) {
  const PtxRun run =
      runPtx("mad.lo.u32 r0, tid, 0x20002, 0x10000; movmatrix.sync.aligned.m8n8.trans.b16 r, r0;");
  for (unsigned lane = 0; lane < 32; ++lane) {
    const unsigned first = lane % 4 * 16 + lane / 4;
    EXPECT_EQ(run.results[lane], first | (first + 8) << 16);
  }
}

} // namespace
} // namespace hone::emulator
