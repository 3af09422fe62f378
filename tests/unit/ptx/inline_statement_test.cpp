#include "ptx/inline_statement.h"

#include <gtest/gtest.h>

#include <bit>

namespace hone::ptx {
namespace {

using enum Effect;

struct Case {
  const char *text;
  Effect effects;
};

void expectEffects(std::initializer_list<Case> cases) {
  for (const auto &[text, effects] : cases)
    EXPECT_EQ(std::bit_cast<uint64_t>(effectsOfInlineStatement(text)), static_cast<uint64_t>(effects))
        << text;
}

TEST(InlineStatement, WordsInNamesAndCommentsMeanNothing) {
  expectEffects({
      {"", None},
      {"// bar.sync [x] %tid add.cc {", None},
      {"{ .reg .b16 ret, bar_lo; /* st.global [a] */ mov.b32 {ret, bar_lo}, $1; mov.b16 $0, ret; }", None},
      {"{ .reg .pred %p; setp.ne.b32 %p, $2, 0; selp.b32 $0, $1, 7 % 4, %p; }", None},
      {"{ .reg .b32 %t<2>; .reg .v2 .f32 pair; mov.b32 %t1, pair.x; }", None},
      {"{ .reg .b32 $$0; mov.b32 $$0, ${1:r}; }", None},
  });
}

TEST(InlineStatement, NoInstructionHidesBehindAnother) {
  expectEffects({
      {"mov.b32 $0, 0;st.global.b32 [$1], $0;", WritesGlobal},
      {"// a comment; \n\tst.global.b32 [$0], 0; // another", WritesGlobal},
      {"/* // */ st /* here too */ .shared.b32 [$0], 0;", WritesShared},
      {".pragma \"// ;\"; membar.gl;", Fence | Acquires},
      {"{{ first: second: { @!$1 ld.local.b32 $0, [$2]; } }} exit;", ReadsLocal | Exits},
      {"{ .reg .b32 %clock; mov.b32 $0, %clock; } mov.b32 $1, %clock;", ReadsClock},
      {"st.shared.v2.b32 [$0], {$1, %laneid};", WritesShared | ReadsThreadIndex},
  });
}

TEST(InlineStatement, OperandsStandAnywhere) {
  expectEffects({
      {"ld.shared.v$3.b32 {$0, $1}, [$2+$4*4];", ReadsShared},
      {"@!$2 st.global.b32 [${0}], -$1;", WritesGlobal},
      {"vadd.u32.u32.u32 $0, $1.b0, $2.h1;", None},
      {"setp.lt.s32 $0|$1, $2, $3;", None},
      {"{ .reg .pred p; shfl.sync.up.b32 $0 | p, $1, 1, 0, -1; }", Collective},
      {"again${:uid}: bra again${:uid};", Branches},
  });
}

TEST(InlineStatement, MemoryIsNarrowedToTheSpacesNamed) {
  expectEffects({
      {"ld.b32 $0, [$1];", Loads},
      {"st.b32 [$0], $1;", Stores},
      {"ld.global.nc.L2::128B.v8.f32 {$0,$1,$2,$3,$4,$5,$6,$7}, [$8];", ReadsGlobal},
      {"ld.const.u32 $0, [$1];", ReadsConstant | NamesConstantSpace},
      {"red.shared::cta.add.f32 [$0], $1;", ReadsShared | WritesShared | Atomic},
      {"cp.async.cg.shared.global [$0], [$1], 16;", ReadsGlobal | WritesShared | Asynchronous},
      {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [$0], [$1], $2;",
       ReadsShared | ReadsGlobal | WritesGlobal | Atomic | Asynchronous},
      {"cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1, {$2}], [$3];",
       ReadsGlobal | ReadsConstant | ReadsParameter | ReadsShared | WritesShared | Barrier | Cluster |
           Asynchronous},
      {"cp.async.bulk.prefetch.L2.global [$0], $1;", Prefetches | Asynchronous},
      {"cp.async.wait_group $0;", Asynchronous},
      {"tex.1d.v4.f32.s32 {$0,$1,$2,$3}, [$4, {$5}];", ReadsTexture},
      {"createpolicy.range.global.L2::evict_last.b64 $0, [$1], 64, 128;", None},
      // It has no address among its operands.
      {"wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {$0,$1}, $2, $3, 1, 1, 1, 0, 0;",
       ReadsShared | Collective | Asynchronous},
      {"tcgen05.st.sync.aligned.32x32b.x1.b32 [$0], {$1};", WritesTensorMemory | Collective | Asynchronous},
  });
}

TEST(InlineStatement, OrderingDoesNotDependOnTheOrderOfModifiers) {
  expectEffects({
      {"ld.volatile.global.u32 $0, [$1];", ReadsGlobal | Volatile | Acquires},
      {"ld.global.volatile.u32 $0, [$1];", ReadsGlobal | Volatile | Acquires},
      {"ld.global.acquire.gpu.u32 $0, [$1];", ReadsGlobal | Volatile | Acquires | Fence},
      {"st.release.sys.global.u32 [$0], $1;", WritesGlobal | Volatile | Fence},
      {"atom.global.cas.b32 $0, [$1], $2, $3;", ReadsGlobal | WritesGlobal | Atomic | Acquires},
      {"membar.gl;", Fence | Acquires},
      {"fence.proxy.async;", Fence | Asynchronous},
      {"fence.proxy.async; fence.sc.gpu;", Fence | Asynchronous | Acquires},
      {"bar.sync 1, 64;", Barrier | Collective},
      {"barrier.cluster.arrive;", Barrier | Collective | Cluster},
      {"{ .reg .pred p; spin: mbarrier.try_wait.parity.shared.b64 p, [$0], $1; @!p bra spin; }",
       Barrier | ReadsShared | Branches},
      {"activemask.b32 $0;", Collective},
  });
}

TEST(InlineStatement, SpecialRegisters) {
  expectEffects({
      {"mov.u32 $0, %tid.y;", ReadsThreadIndex},
      {"mov.u32 $0, %lanemask_lt;", ReadsThreadIndex},
      {"mov.v4.u32 {$0,$1,$2,$3}, %ctaid;", ReadsBlockIndex},
      {"mov.u32 $0, %smid;", ReadsPlacement},
      {"mov.u64 $0, %pm7_64;", ReadsClock},
      {"mov.u32 $0, %envreg31;", ReadsLaunchState},
      {"mov.u32 $0, %envreg32;", ReadsSpecialRegister | NeedsContext},
  });
}

TEST(InlineStatement, Traits) {
  expectEffects({
      {"mul.ftz.f16x2 $0, $1, $2;", FusableProduct},
      {"sub.bf16 $0, $1, $2;", FusableSum},
      {"mul.rn.f32 $0, $1, $2; add.s32 $0, $1, $2;", None},
      {"div.full.f32 $0, $1, $2;", Approximates},
      {"cvta.to.const.u64 $0, $1;", ConvertsAddress | NamesConstantSpace},
  });
}

TEST(InlineStatement, LinksToOtherStatements) {
  expectEffects({
      {"add.cc.u32 $0, $2, $3; addc.u32 $1, $4, $5;", UsesCarry},
      {"mad.lo.cc.u32 $0, $1, $2, $3;", WritesCarry | SharesCarry},
      {"subc.u32 $0, $1, $2;", ReadsCarry | SharesCarry},
      {"add.cc.u32 $0, $3, $4; addc.cc.u32 $1, $5, 0; addc.u32 $2, 0, 0;", UsesCarry},
      {"@$2 add.cc.u32 $0, $3, $4; addc.u32 $1, 0, 0;", UsesCarry | SharesCarry},
      {"{ @$2 bra over; add.cc.u32 $0, $3, $4; over: addc.u32 $1, 0, 0; }",
       UsesCarry | SharesCarry | Branches},
      {".reg .pred p;", DeclaresRegister},
      {"{ mov.b32 $0, 0; } .reg .b32 t;", DeclaresRegister},
      {"{ .reg .b32 t;", DeclaresRegister | NeedsContext},
      {"} {", NeedsContext},
      {"@p mov.b32 $0, 1;", NeedsContext},
      {"{ .reg .b32 t; } mov.b32 $0, t;", NeedsContext},
      {"{ .global .u32 counter; }", DeclaresVariable},
      {"{ inner: } bra inner;", Anything | SharesCarry | NeedsContext},
      {"bra elsewhere;", Anything | SharesCarry | NeedsContext},
  });
}

TEST(InlineStatement, WhatIsNotUnderstoodHasEveryEffect) {
  expectEffects({
      {"frobnicate.b32 $0, $1;", Anything | SharesCarry},
      {"tcgen05.frobnicate $0;", Anything | SharesCarry},
      {"mov.b32 $0, 0; @$1 frobnicate;", Anything | SharesCarry},
      // The front end has already made one percent sign of two.
      {"mov.u32 $0, %%laneid;", All},
      {".func helper() { ret; }", All},
      {"add.s32 $0,", All},
      {"mov.b32 $0, $1; /*", All},
      {"mov.b32 $0, ${1;", All},
      {"mov.b32 $0, $", All},
  });
}

TEST(InlineStatement, OnlyTheToolkitsReadOnlyLoadLosesItsHint) {
  EXPECT_EQ(withoutReadOnlyHint("ld.global.nc.b16 $0, [$1];"), "ld.global.b16 $0, [$1];");
  EXPECT_FALSE(withoutReadOnlyHint("ld.global.nc.u32 $0, [$1];"));
  EXPECT_FALSE(withoutReadOnlyHint("/* ld.global.nc.b16"));
}

} // namespace
} // namespace hone::ptx
