// Single instructions at the edges of their definitions in the PTX ISA.

#include "emulator/instructions/approximations.h"
#include "emulator/instructions/small_float.h"
#include "emulator/machine/simd.h"
#include "run_ptx.h"

#include <gtest/gtest.h>

namespace hone::emulator {
namespace {

struct Case {
  std::string code;
  uint64_t expected;
};

/// Runs each case in both builds of the handlers, for a whole warp and for a part of one.
void check(std::initializer_list<Case> cases) {
  const bool best = useWideSimd;
  for (const bool wide : {false, best})
    for (const auto &[code, expected] : cases) {
      useWideSimd = wide;
      std::vector<uint64_t> wanted(64, expected);
      std::fill(wanted.begin() + 37, wanted.end(), 0);
      const PtxRun run = runPtx("setp.ge.u32 p3, tid, 37; @p3 bra skip;" + code + "; skip:", 64);
      EXPECT_TRUE(run.results == wanted)
          << code << " gives 0x" << std::hex << run.results[0] << ", not 0x" << expected;
    }
}

TEST(Instructions, Integer) {
  check({{"add.s32 r, 0x7fffffff, 1", 0x80000000},
         {"add.sat.s32 r, 0x7fffffff, 1", 0x7fffffff},
         {"sub.sat.s32 r, -5, 0x7fffffff", 0x80000000},
         {"add.u16 h0, 0xffff, 2; shr.u16 h, h0, 0", 1},
         {"mul.hi.s32 r, -3, 5", 0xffffffff},
         {"mul.hi.u32 r, -3, 5", 4},
         {"mul.hi.u64 d, -1, -1", ~1ULL},
         {"mul.hi.s64 d, -1, -1", 0},
         {"mul.wide.s32 d, -2, 3", ~5ULL},
         {"mul.wide.u16 r, 0xffff, 0xffff", 0xfffe0001},
         {"mad.wide.u32 d, -1, 2, 2", 0x200000000},
         {"mad.hi.s32 r, -1, 1, 5", 4},
         {"mul24.lo.s32 r, 0x1ffffff, 2", 0xfffffffe},
         {"mul24.hi.u32 r, 0x800000, 0x800000", 0x40000000},
         {"sad.s32 r, -3, 4, 10", 17},
         {"abs.s32 r, 0x80000000", 0x80000000},
         {"abs.s16 h, -7", 7},
         {"min.s16 h, -1, 1", 0xffff},
         {"min.u32 r, -1, 1", 1},
         {"max.relu.s32 r, -4, -2", 0},
         {"dp4a.s32.u32 r, 0xff010203, 0xff010101, 1000", 751},
         {"dp2a.hi.u32.s32 r, 0x00020003, 0xff020000, 0", 4}});
}

TEST(Instructions, Division) {
  check({{"div.s32 r, -7, 2", 0xfffffffd},
         {"rem.s32 r, -7, 2", 0xffffffff},
         {"div.u32 r, 0xffffffff, 1", 0xffffffff},
         {"div.u32 r, 0xfffffffe, 0xffffffff", 0},
         {"div.s32 r, 0x80000000, -1", 0x80000000},
         {"rem.s64 d, 1<<63, -1", 0},
         {"div.u64 d, -1, 3", 0x5555555555555555},
         {"div.s32 r, 5, 0", 0xffffffff},
         {"rem.u32 r, 5, 0", 0xffffffff},
         {"div.s64 d, -5, 0", ~0ULL}});
}

TEST(Instructions, Carry) {
  check({{"add.cc.u32 r0, -1, 1; addc.cc.u32 r1, -1, 0; addc.u32 r, 5, 0", 6},
         {"sub.cc.u64 d0, 0, 1; subc.u64 d, 5, 0", 4},
         {"sub.cc.u32 r0, 1, 1; subc.u32 r, 5, 0", 5},
         {"sub.cc.u32 r0, 2, 1; addc.u32 r, 0, 0", 1},
         {"mad.lo.cc.u32 r0, -1, -1, -1; madc.hi.u32 r, -1, -1, 0", 0xffffffff}});
}

TEST(Instructions, Bits) {
  check({{"shl.b32 r, 1, 32", 0},
         {"shl.b64 d, 1, 63", 1ULL << 63},
         {"shr.s32 r, -8, 99", 0xffffffff},
         {"shr.u64 d, -1, 64", 0},
         {"shr.s16 h, 0x8000, 15", 0xffff},
         {"shf.l.wrap.b32 r, 0x80000000, 1, 33", 3},
         {"shf.l.clamp.b32 r, 7, 1, 33", 7},
         {"shf.r.clamp.b32 r, 7, 1, 0", 7},
         {"not.pred p, p", 1},
         {"cnot.b32 r, 0", 1},
         {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x96", 0x96},
         {"popc.b64 r, -1", 64},
         {"clz.b32 r, 0", 32},
         {"brev.b64 d, 1", 1ULL << 63},
         {"bfind.s32 r, -1", 0xffffffff},
         {"bfind.shiftamt.u64 r, 2", 62},
         {"bfe.s32 r, 0xf0, 4, 4", 0xffffffff},
         {"bfe.s32 r, 0x80000000, 40, 1", 0xffffffff},
         {"bfe.s32 r, -1, 4, 0", 0},
         {"bfe.u64 d, -1, 60, 8", 15},
         {"bfi.b32 r, 0xab, 0x11111111, 28, 8", 0xb1111111},
         {"bmsk.clamp.b32 r, 30, 40", 0xc0000000},
         {"szext.wrap.s32 r, 0x80, 8", 0xffffff80},
         {"fns.b32 r, 0xaaaaaaaa, 3, 2", 5},
         {"prmt.b32 r, 0x33221100, 0x87665544, 0xf740", 0xff874400},
         {"prmt.b32.f4e r, 0x33221100, 0x77665544, 1", 0x44332211},
         {"mov.b64 d, {1, 2, 3, 4}", 0x0004000300020001},
         {"mov.b64 {_, r}, 0x500000007", 5},
         {"mov.b32 {h0, h1}, 0x12345678; mov.b32 r, {h1, h0}", 0x56781234}});
}

TEST(Instructions, FloatRounding) {
  check({{"add.rn.f32 r, 1.0, 0f33800000", 0x3f800000},
         {"add.rp.f32 r, 1.0, 0f00000001", 0x3f800001},
         {"add.rm.f32 r, 1.0, -1.0", 0x80000000},
         {"add.rp.f32 r0, 1.0, 0f00000001; add.f32 r, 1.0, 0f00000001", 0x3f800000},
         {"mul.rz.f32 r, 0f7f7fffff, 2.0", 0x7f7fffff},
         {"div.rz.f32 r, 1.0, 3.0", 0x3eaaaaaa},
         {"div.rn.f32 r, 1.0, 3.0", 0x3eaaaaab},
         {"sqrt.rp.f64 d, 2.0", 0x3ff6a09e667f3bcd},
         {"sqrt.rm.f64 d, 2.0", 0x3ff6a09e667f3bcc},
         {"fma.rn.f32 r, 0f3f800001, 0f3f800001, 0fbf800002", 0x28800000},
         {"fma.rm.f64 d, 0d0000000000000001, -0.5, 1.0", 0x3fefffffffffffff}});
}

TEST(Instructions, FloatSpecialValues) {
  check({{"add.f32 r, 0fffc12345, 1.0", 0x7fffffff},
         {"neg.f32 r, 0f7fc00000", 0x7fffffff},
         {"sqrt.rn.f32 r, -1.0", 0x7fffffff},
         {"sqrt.approx.ftz.f32 r, -1.0", 0x7fffffff},
         {"rsqrt.approx.f32 r, -1.0", 0x7fffffff},
         {"div.rn.f32 r, 0.0, 0.0", 0x7fffffff},
         {"cvt.rn.f32.f64 r, 0dfff8000000000000", 0xffc00000},
         {"cvt.rzi.f32.f32 r, 0fffc00000", 0x7fffffff},
         {"add.f64 d, 0d7ff8000000000123, 1.0", 0x7ff8000000000123},
         {"mul.f32 r, 0f00800000, 0.5", 0x00400000},
         {"mul.ftz.f32 r, 0f80800000, 0.5", 0x80000000},
         {"mul.ftz.f32 r, 0f00400000, 4.0", 0},
         {"add.sat.f32 r, 0.75, 0.75", 0x3f800000},
         {"add.sat.f32 r, 0f7fc00000, 0.75", 0},
         {"min.f32 r, 0f7fc00000, 2.0", 0x40000000},
         {"max.f32 r, 2.0, 0f7fc00000", 0x40000000},
         {"max.NaN.f32 r, 2.0, 0f7fc00000", 0x7fffffff},
         {"min.f32 r, 0.0, -0.0", 0x80000000},
         {"max.f64 d, -0.0, 0.0", 0},
         {"copysign.f32 r, -1.0, 2.0", 0xc0000000},
         {"testp.subnormal.f32 p, 0f00000001", 1},
         {"testp.finite.f64 p, 0d7ff0000000000000", 0},
         {"div.approx.f32 r, 1.0, 0f7f000000", 0},
         {"div.full.f32 r, 0f7f000000, 0f7f000000", 0x3f800000},
         {"ex2.approx.ftz.f32 r, -130.0", 0},
         {"lg2.approx.f32 r, 8.0", 0x40400000},
         {"rcp.approx.ftz.f64 d, 3.0", 0x3fd5555500000000}});
}

// The forms that a GPU has run are in tests/lit/bench/Inputs. These are their kin, by the same rules.

TEST(Instructions, NanPayloads) {
  const std::string given = "mov.f64 d0, 0d7ff8000000000001; mov.f64 d1, 0dfff0000000000002;";
  check({{given + "add.f64 d, d0, d1", 0xfff8000000000002},
         {given + "mul.f64 d, d1, d0", 0x7ff8000000000001},
         {given + "max.f64 d, d0, d1", 0xfff8000000000002},
         {given + "abs.f64 d, d1", 0xfff8000000000002},
         {".reg .f64 f<2>; mov.f64 f0, 0d7ff8000000000001; mul.f64 f1, f0, 2.0; sub.f64 d, 1.0, f1",
          0x7ff8000000000001},
         {"cvt.rn.f32.f64 r, 0dfff0000020000000", 0xffc00001},
         {"cvt.rz.f16.f64 h, 0dfff0040000000000", 0xfe01},
         {"cvt.rn.sat.f16.f64 h, 0dfff0040000000000", 0},
         {"cvt.f64.bf16 d, 0xff81", 0xfff8200000000000},
         {"cvt.f32.f32 r, 0fff800001", 0xff800001},
         {"cvt.f32.f16 r, 0xfc01", 0x7fffffff},
         {"min.xorsign.abs.f16x2 r, 0xfe003c00, 0x3c00fe00", 0xbc00bc00}});
}

TEST(Instructions, FlushingRoundsWithAnUnboundedExponent) {
  // Without .ftz, the first seven all round to the least normal number.
  check({{"fma.rn.ftz.f32 r, 0f80800000, 0f3f7fffff, 0.0", 0x80000000},
         {"fma.rn.ftz.f32 r, 0f00800001, 0f3f7ffffe, 0.0", 0x00800000},
         {"cvt.rn.ftz.f32.f64 r, 0d380fffffefffffff", 0},
         {"cvt.rn.ftz.f32.f64 r, 0d380ffffff0000000", 0x00800000},
         {"fma.rn.ftz.f16 h, 0x0400, 0x3bff, 0", 0},
         {"mul.rn.ftz.f16 h, 0x0401, 0x3bfe", 0x0400},
         {"rcp.rp.ftz.f32 r, 0f7e800001", 0},
         // Twice the first operand is out of range.
         {"fma.rz.ftz.f32 r, 0f7f7fffff, 1.0, 0ffeffffff", 0x7effffff},
         {"mul.ftz.f32 r, 0f7f7fffff, -0.0", 0x80000000}});
}

TEST(Instructions, ExpansionsByPtxasThatDepartFromTheIsa) {
  const std::string given = "mov.b32 r0, -1; mov.b32 r1, 0x104; mov.b32 r2, 0;";
  check({{given + "bfi.b32 r, r0, r2, r1, 4", 0xf0},
         {given + "bfi.b64 d, -1, 0, r1, 4", 0},
         {given + "bfe.s64 d, 1<<63, r0, 5", ~0ULL},
         {given + "vmin.s32.s32.s32.sat r.h1, r0, r1, r2", 0x7fff0000},
         {given + "vsub.u32.u32.s32.sat r, r0, r0", 0},
         {given + "vshr.s32.s32.u32.sat.clamp r.b1, r1, r2, r2", 0x0400},
         {given + "vmad.s32.s32.u32.sat r, r1, r0, r2", 0xfffffefc}});
}

TEST(Instructions, Comparisons) {
  check({{"setp.lt.s32 p, -1, 0", 1},
         {"setp.lt.u32 p, -1, 0", 0},
         {"setp.hs.u64 p, 1<<63, 1", 1},
         {"setp.eq.b16 p, 0x10001, 1", 1},
         {"setp.ne.f32 p, 0f7fc00000, 1.0", 0},
         {"setp.neu.f32 p, 0f7fc00000, 1.0", 1},
         {"setp.geu.f64 p, 0d7ff8000000000000, 1.0", 1},
         {"setp.gtu.f32 p, 1.0, 1.0", 0},
         {"setp.leu.f32 p, 1.0, 1.0", 1},
         {"setp.nan.f32 p, 1.0, 0f7fc00000", 1},
         {"setp.eq.ftz.f32 p, 0f00000001, 0.0", 1},
         {"setp.gt.and.s32 p0|p, 1, 2, !p", 1},
         {"setp.lt.f16x2 p0|p, 0x3c004000, 0x40003c00", 1},
         {"set.gt.f32.s32 r, 2, 1", 0x3f800000},
         {"set.eq.f16x2.f16x2 r, 0x3c000000, 0x3c004000", 0x3c000000},
         {"slct.u32.f32 r, 1, 2, -0.0", 1},
         {"slct.u32.s32 r, 1, 2, -1", 2}});
}

TEST(Instructions, Conversions) {
  check({{"cvt.s64.s8 d, 0x180", ~0x7fULL},
         {"cvt.u64.s32 d, -1", ~0ULL},
         {"cvt.s64.u16 d, -1", 0xffff},
         {"cvt.s8.s32 r, 0x1ff", 0xffffffff},
         {"mov.b64 d0, 0x1ffffffff; cvt.s64.s32 d, d0", ~0ULL},
         {"cvt.sat.u8.s32 r, -4", 0},
         {"cvt.sat.s16.u64 h, -1", 0x7fff},
         {"cvt.sat.s32.s64 r, -(1<<40)", 0x80000000},
         {"cvt.rzi.s32.f32 r, 3e9", 0x7fffffff},
         {"cvt.rzi.u32.f32 r, 3e9", 3000000000},
         {"cvt.rzi.u32.f64 r, -5.0", 0},
         {"cvt.rzi.u64.f32 d, 1e30", ~0ULL},
         {"cvt.rzi.s32.f32 r, 0f7fc00000", 0},
         {"cvt.rzi.s32.f64 r, 0d7ff8000000000000", 0x80000000},
         {"cvt.rzi.u64.f32 d, 0f7fc00000", 1ULL << 63},
         {"cvt.rni.s32.f32 r, 2.5", 2},
         {"cvt.rmi.s32.f32 r, 0f80000001", 0xffffffff},
         {"cvt.rmi.ftz.s32.f32 r, 0f80000001", 0},
         {"cvt.rpi.f32.f32 r, -0.5", 0x80000000},
         {"cvt.rn.f32.u32 r, -1", 0x4f800000},
         {"cvt.rz.f32.u32 r, -1", 0x4f7fffff},
         {"cvt.rm.f64.u64 d, 0", 0},
         {"cvt.rm.f64.s64 d, 0", 0},
         {"cvt.rm.f32.u32 r, 0", 0},
         {"cvt.rp.f32.u64 r, (1<<63)+1", 0x5f000001},
         {"cvt.rm.f32.s64 r, -(1<<40)-1", 0xd3800001},
         {"cvt.rp.f32.f64 r, 0d3ff0000000000001", 0x3f800001},
         {"cvt.sat.f32.f32 r, 7.0", 0x3f800000},
         {"cvt.rna.tf32.f32 r, 0f3f801000", 0x3f802000}});
}

TEST(Instructions, Halves) {
  check({{"cvt.rn.f16.f32 h, 65520.0", 0x7c00},
         {"cvt.rz.f16.f32 h, 1e9", 0x7bff},
         {"cvt.rm.f16.f64 h, -1e-30", 0x8001},
         {"cvt.rn.satfinite.f16.f32 h, 0f7f800000", 0x7bff},
         {"cvt.rn.f16.f32 h, 0fffc00000", 0x7fff},
         {"cvt.rn.relu.f16x2.f32 r, 1.0, -1.0", 0x3c000000},
         {"cvt.rn.bf16.f32 h, 0f3f818000", 0x3f82},
         {"cvt.rn.bf16.u64 h, 0x8080000000000001", 0x5f01},
         {"cvt.f32.bf16 r, 0x0001", 0x10000},
         {"cvt.rni.s32.f16 r, 0xc100", 0xfffffffe},
         {"add.f16x2 r, 0x3c004000, 0x3c003c00", 0x40004200},
         {"mul.ftz.f16 h, 0x0400, 0x3800", 0},
         {"fma.rn.bf16 h, 0x3fc0, 0x3f83, 0x0001", 0x3fc5},
         {"fma.rn.bf16 h, 0x3fc0, 0x3f83, 0", 0x3fc4},
         {"min.f16 h, 0x7e00, 0xbc00", 0xbc00}});
}

TEST(Instructions, NarrowFormats) {
  check({{"cvt.rn.satfinite.e4m3x2.f32 h, 1.0, -1e9", 0x38fe},
         {"cvt.rn.satfinite.e5m2x2.f32 h, 0f7f800000, 0f7fc00000", 0x7b7f},
         {"cvt.rn.satfinite.relu.e4m3x2.f16x2 h, 0xbc001800", 0x0001},
         {"cvt.rn.f16x2.e4m3x2 r, 0x7e81", 0x5f009800},
         {"cvt.rn.relu.f16x2.e5m2x2 r, 0xbc7c", 0x7c00},
         {"cvt.rna.tf32.f32 r, 0f3f801000", 0x3f802000},
         {"cvt.rn.tf32.f32 r, 0f3f801000", 0x3f800000},
         {"cvt.rz.relu.tf32.f32 r, -1.0", 0},
         {"cvt.rna.satfinite.tf32.f32 r, 0fff7fffff", 0xff7fe000},
         {"cvt.rn.relu.satfinite.f16x2.f32 r, 1e9, -1e9", 0x7bff0000},
         {"cvt.pack.sat.s16.s32 r, -40000, 5", 0x80000005},
         {"cvt.pack.sat.u4.s32.b32 r, 20, -1, 0x123", 0x123f0},
         // One rounding: 1 + 2^-10 + 2^-11 less a little, and its kin.
         {"fma.rn.f16 h, 0x3c01, 0x0fff, 0x3c00", 0x3c01},
         {"fma.rn.bf16 h, 0x3fc0, 0x3f81, 0x8001", 0x3fc1},
         // Ties in single precision that are none in truth, among normal and subnormal halves.
         {"fma.rn.f16x2 r, 0x3e003c00, 0x5c013c00, 0x80013c00", 0x5e014000},
         {"fma.rn.f16x2 r, 0x0801, 0x0bfe, 0x0201", 0x0201},
         {"min.xorsign.abs.f32 r, -3.0, 2.0", 0xc0000000},
         {"max.NaN.xorsign.abs.f32 r, -3.0, 0f7fc00000", 0x7fffffff},
         {"max.xorsign.abs.f16x2 r, 0xc200c200, 0xc0004000", 0x4200c200}});
}

TEST(Instructions, ScalarVideoAndSelectors) {
  const std::string given = "mov.b32 r0, 0x80ff0102; mov.b32 r1, 0x00050003; mov.b32 r2, 0x11223344;";
  check({{given + "vadd.s32.s32.u32 r, r0.b2, r1.h1", 4},
         {given + "vsub.u32.u32.u32.sat r, r1, r0", 0},
         {given + "vabsdiff.s32.s32.s32.sat r.b1, r0.h1, r1.b0, r2", 0x11227f44},
         {given + "vmin.s32.s32.s32.add r, r0.b3, r1, r2", 0x11223344 - 128},
         {given + "vshl.u32.u32.u32.clamp.add r, r0.b1, r1.h1, r1", 0x00050023},
         {given + "vshr.s32.s32.u32.wrap r, r0, r1.b0", 0xf01fe020},
         {given + "vset.s32.u32.lt.max r, r0, r1, r1", 0x00050003},
         {given + "vmad.s32.s32.u32.sat r, -r0.b3, r1.h1, r1", 0x00050003 + 640},
         {given + "vmad.u32.u32.u32.po.shr7 r, r0.b2, r1.b0, r1", (0x00050003 + 766) >> 7},
         {given + "vadd4.u32.u32.u32 r.b20, r0.b0123, r1.b4444, r2", 0x11043383},
         {given + "vsub2.s32.s32.s32.add r.h1, r0.h01, r1, r1", 0x00050003 + 0x102 - 5},
         {"lop3.and.b32 r|p0, 12, 10, 0, 0xc0, !p; selp.b64 d, 256, 0, p0", 264}});
}

TEST(Instructions, ProductsAndSumsAreFusedAsByPtxas) {
  // The square of 1 + 2^-12 is 1 + 2^-11 + 2^-24, and the last term is lost unless it is fused.
  const std::string given = ".reg .f32 f<5>; mov.f32 f0, 0f3f800800; mov.f32 f1, 0f3f801000;";
  constexpr uint64_t lastTerm = 0x33800000, minus = 0x80000000;
  check({{given + "mul.f32 f2, f0, f0; sub.f32 f3, f2, f1; mov.b32 r, f3", lastTerm},
         {given + "mul.f32 f2, f0, f0; sub.f32 f3, f1, f2; mov.b32 r, f3", minus | lastTerm},
         {given + "mul.f32 f2, f0, 0f3f800800; neg.f32 f4, f2; add.f32 f3, f1, f4; mov.b32 r, f3",
          minus | lastTerm},
         {given + "mul.f32 f2, f0, f0; mul.f32 f4, f0, f0; sub.f32 f3, f4, f2; mov.b32 r, f3", lastTerm},
         {given + "mul.rn.f32 f2, f0, f0; sub.f32 f3, f2, f1; mov.b32 r, f3", 0},
         {given + "mul.f32 f2, f0, f0; sub.rn.f32 f3, f2, f1; mov.b32 r, f3", 0},
         {given + "mul.ftz.f32 f2, f0, f0; sub.f32 f3, f2, f1; mov.b32 r, f3", 0},
         {given + "mul.f32 f2, f0, f0; st.f32 [memory], f2; sub.f32 f3, f2, f1; mov.b32 r, f3", 0},
         {given + "mul.f32 f2, f0, f0; @p bra next; next: sub.f32 f3, f2, f1; mov.b32 r, f3", 0},
         {".reg .b16 a<3>; mov.b16 a0, 0x3c01; mov.b16 a1, 0x3c02; mul.f16 a2, a0, a0; sub.f16 h, a2, a1",
          0x0010}});
}

TEST(Instructions, ApproximationsAreWithinHalfAUnit) {
  const auto expectClose = [](float result, double exact) {
    const float rounded = exact;
    if (std::isnan(exact))
      ASSERT_TRUE(std::isnan(result));
    else if (result != rounded)
      ASSERT_NEAR(result, exact,
                  0.501 * std::abs(std::nextafter(rounded, result) - rounded) +
                      1e-14 * (std::abs(exact) > 1e-30));
  };
  for (uint64_t bits = 0; bits <= UINT32_MAX && !HasFailure();
       bits += bits % 0x800000 == 0 ? 1 : 0x7fff - bits % 0x8000 + 1) {
    const auto a = std::bit_cast<float>(static_cast<uint32_t>(bits));
    expectClose(powerOfTwo(a), std::exp2(double{a}));
    expectClose(logarithm(a), std::log2(double{a}));
    expectClose(hyperbolicTangent(a), std::tanh(double{a}));
    if (!std::isfinite(a) || std::abs(a) < 100) {
      expectClose(sine(a), std::sin(double{a}));
      expectClose(cosine(a), std::cos(double{a}));
    }
  }
}

TEST(Instructions, HalfRoundingAgreesWithTheHostCompiler) {
  const uint32_t format = HalfFormat::of(ptx::Type::F16).word();
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const float value = widenHalf(bits, format);
    ASSERT_EQ(value, static_cast<float>(std::bit_cast<_Float16>(bits)));
    const float midpoint = (value + widenHalf(bits + 1, format)) / 2;
    for (const float near :
         {value, -midpoint, std::nextafter(midpoint, 0.0F), std::nextafter(midpoint, INFINITY)})
      ASSERT_EQ(narrowToHalf(near, format), std::bit_cast<uint16_t>(static_cast<_Float16>(near))) << near;
  }
}

TEST(Instructions, LoadsAndStores) {
  const std::string own = "mad.wide.u32 d0, tid, 16, memory;";
  const std::string stack = ".local .align 16 .b8 stack[32];";
  check({{own + "st.global.u8 [d0], 0x180; ld.global.s8 d, [d0]", ~0x7fULL},
         {own + "st.v4.u32 [d0], {1, 2, 3, 4}; ld.global.nc.v2.u64 {_, d}, [d0]", 0x400000003},
         {"mad.wide.u32 d0, tid, 2, memory; st.u16 [d0], -2; ld.s16 r, [d0]", 0xfffffffe},
         {stack + "st.local.u64 [stack+8], 0x1122334455667788; ld.local.u16 r, [stack+14]", 0x1122},
         {stack + "and.b32 r0, tid, 24; cvt.u64.u32 d0, r0; cvta.local.u64 d1, stack; add.u64 d0, d0, d1;"
                  "st.v2.u32 [d0], {5, 6}; st.u8 [d0+1], 7; ld.u64 d, [d0]",
          0x600000705},
         {".shared .u32 s; cvta.shared.u64 d0, s; st.u32 [d0], 9; ld.shared.u32 r, [s]", 9},
         {".shared .u32 s; cvta.shared.u64 d0, s; isspacep.shared p, d0; isspacep.global p0, d0; selp.u32 r, "
          "2, 0, p0",
          1},
         {own + "st.u32 [d0], 3; atom.inc.u32 r0, [d0], 3; atom.dec.u32 r0, [d0], 8; ld.u32 r, [d0]", 8},
         {own + "atom.cas.b64 d1, [d0], 1, 5; atom.cas.b64 d1, [d0], 0, 6; atom.exch.b64 d, [d0], 0", 6},
         {own + "red.min.s32 [d0], -1; red.min.u32 [d0], 4; ld.u32 r, [d0]", 4},
         {own + "red.add.noftz.f16x2 [d0], 0x3c004000; red.add.noftz.f16 [d0], 0x3c00; ld.u32 r, [d0]",
          0x3c004200},
         {own + "red.global.add.f32 [d0], 0f00000001; ld.u32 r, [d0]", 0}});
}

} // namespace
} // namespace hone::emulator
