// Damaged PTX must give an Error or run, and never crash. The mutations are the same in every run.

#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/cluster.h"
#include "ptx/lexer.h"

#include <gtest/gtest.h>

#include <random>

namespace hone::emulator {
namespace {

constexpr std::string_view head = R"(.version 8.1 .target sm_90 .address_size 64
.file 1 "a.cu"
.global .align 8 .u64 table[2] = {generic(table)+8, twice};
.const .f32 factors[2] = {1.5, 0f40000000};
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 result) twice(.param .b32 given) {
  .reg .b32 v; ld.param.b32 v, [given]; shl.b32 v, v, 1; st.param.b32 [result], v; ret;
}
.entry test(.param .u64 given) .maxntid 64, 1, 1 {
  .reg .b64 d<4>; .reg .b32 r<4>; .reg .b16 h<2>; .reg .pred p<2>; .reg .b128 q;
  .shared .align 16 .b8 tile[512]; .local .align 8 .b8 stack[16];
  ld.param.u64 d0, [given]; mov.u32 r0, %tid.x; mov.u32 r1, 16;
  .loc 1 7 3
)";

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr std::string_view bodies[] = {
    "mad.wide.u32 d1, r0, 8, d0; ld.global.v2.f32 {r2, r3}, [d1+8]; mul.f32 r1, r2, r3; add.f32 r2, r1, 1.0; "
    "st.u32 [d1], r2;",
    "setp.lt.and.s32 p0|p1, r0, 7, !p1; @p0 bra over; selp.b64 d2, d0, 0, p1; over: bar.red.popc.u32 r2, 0, "
    "p0;",
    "{ .param .b32 a; .param .b32 b; st.param.b32 [a], r0; call (b), twice, (a); ld.param.b32 r2, [b]; }",
    "ld.global.u64 d1, [table+8]; { .param .b32 a; f: .callprototype (.param .b32 _) _ (.param .b32 _); call "
    "(a), d1, (a), f; }",
    "and.b32 r2, r0, 1; list: .branchtargets one, two; brx.idx r2, list; one: st.local.u8 [stack+3], r0; "
    "two: ld.const.f32 r3, [factors+4];",
    "shfl.sync.bfly.b32 r2|p0, r0, 1, 31, -1; match.any.sync.b64 r3, d0, -1; elect.sync r2|p1, -1; "
    "redux.sync.min.s32 r2, r0, -1;",
    "atom.shared.cas.b32 r2, [tile+4], r0, r1; red.global.v2.f32.add [d0], {r0, r1}; mov.b128 q, {d0, d0}; "
    "atom.exch.b128 q, [d0], q;",
    "cvt.rn.satfinite.e4m3x2.f32 h0, r0, r1; cvt.rzi.s64.f16 d1, h0; fma.rn.bf16x2 r2, r0, r1, r0; mov.b64 "
    "{r2, r3}, d1; mov.b32 r2, {h0, h1};",
    "vmad.s32.s32.u32.sat r2, -r0.b3, r1.h1, r1; vadd4.u32.u32.u32 r2.b20, r0.b0123, r1, r2; add.cc.u64 d1, "
    "d0, (1<<4)-3; prmt.b32.f4e r2, r0, r1, r0;",
    "mbarrier.init.shared.b64 [tile], 40; cp.async.cg.shared.global [tile+16], [d0], 16, r1; "
    "cp.async.wait_all; mbarrier.arrive.shared.b64 d1, [tile];",
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+64], [d0], r1, [tile]; "
    "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [tile+8], r0, [tile];",
    "wmma.load.a.sync.aligned.row.m16n16k16.s8 {r2, r3}, [d0], r1; "
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d1, d2}, {d3}, {d3}, {d1, d2};",
    "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r2, r3}, [tile+16]; "
    "wmma.store.d.sync.aligned.col.m8n8k32.shared.s32 [tile], {r2, r3};",
    "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r2, r3}, {r0, r1}, {r0, r1}, {r2, r3}, r0, 1; "
    "wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16 {r2, r3}, 64, 65, r0, 0, p0, 1, -1, 1, 0;",
    "tensormap.replace.tile.box_dim.b1024.b32 [d0], 0, r1; tensormap.replace.tile.element_stride.b1024.b32 "
    "[d0], 0, 1; "
    "tensormap.replace.tile.elemtype.b1024.b32 [d0], 2; "
    "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.tile.bulk_group [d0, {r1}], [tile];",
    "alloca.u64 d1, 24, 8; cvta.local.u64 d2, d1; st.v2.u64 [d2], {d0, d0}; mapa.shared::cluster.u32 r2, "
    "tile, 0; barrier.cluster.arrive; barrier.cluster.wait;",
    "@p0 tex.level.2d.v4.f32.f32 {r0, r1, r2, r3}, [d0, {r0, r1}], r2; @p0 sust.b.1d.b32.trap [d0, {r0}], "
    "{r1}; @p0 txq.width.b32 r2, [d0];",
};

// NOLINTEND(bugprone-suspicious-missing-comma)

/// The tokens of `text`, each with the blanks before it.
std::vector<std::string> tokensOf(std::string_view text) {
  std::vector<std::string> tokens;
  const char *start = text.data();
  for (ptx::Lexer lexer(text); !lexer.at(ptx::Token::Kind::End);) {
    const std::string_view token = lexer.take().text;
    tokens.emplace_back(std::exchange(start, token.end()), token.end());
  }
  return tokens;
}

void run(const std::string &text, bool checked) {
  DeviceMemory memory(checked);
  Program program({text}, memory);
  const Symbol *entry = program.find("test");
  if (!entry || !entry->function || !entry->function->isKernel)
    return;
  const std::unique_ptr<Kernel> kernel =
      buildKernel(program, *entry, gpu::defaultProduct().capability(), checked);
  std::vector<void *> parameters(kernel->parameterBytes / sizeof(void *) + 1,
                                 memory.allocate(4096, Allocation::Kind::Device).start);
  const Launch launch{.kernel = *kernel,
                      .device = gpu::defaultProduct(),
                      .memory = memory,
                      .grid = {1, 1, 1},
                      .block = {40, 1, 1},
                      .parameters = std::as_writable_bytes(std::span(parameters))};
  LaunchOutput output;
  Cluster cluster;
  cluster.prepare(launch, output);
  cluster.start(0);
  cluster.run();
}

TEST(Mutations, GiveAnErrorOrRun) {
  std::vector<std::string> words = {" 0",  " -1",       " 4096", " 1<<31", " 1<<63", " _",
                                    " {}", " %clock64", ".b8",   ".pred",  ".v4",    ".param"};
  for (const std::string_view body : bodies) {
    ASSERT_NO_THROW(run(std::string(head) + std::string(body) + "}", false)) << body;
    std::ranges::copy(tokensOf(body), std::back_inserter(words));
  }
  const size_t headTokens = tokensOf(head).size();
  const char *setting = std::getenv("HONE_TEST_MUTATIONS");
  const unsigned rounds = setting ? std::stoul(setting) : 6000;
  std::mt19937 random(rounds);
  unsigned ran = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    std::vector<std::string> tokens =
        tokensOf(std::string(head) + std::string(bodies[random() % std::size(bodies)]) + "}");
    for (unsigned changes = 1 + random() % 2; changes > 0; --changes) {
      const size_t first = random() % 4 == 0 ? 0 : headTokens;
      std::string &token = tokens[first + random() % (tokens.size() - first)];
      // Mostly a token of the same kind, which gets past the parser.
      const auto kindOf = [](const std::string &word) {
        return word.empty() ? 0 : word[0] == '.' ? 1 : word.size() == 1 ? 2 : 3;
      };
      const bool anyKind = random() % 4 == 0 || token.empty();
      const std::string *word = nullptr;
      while (!word || !(anyKind || kindOf(*word) == kindOf(token)))
        word = &words[random() % words.size()];
      const unsigned change = random() % 4;
      if (change != 1)
        token.clear();
      if (change != 0)
        token += *word;
    }
    std::string text;
    for (const std::string &token : tokens)
      text += token;
    try {
      run(text, round % 2 == 0);
      ++ran;
    } catch (const Error &error) {
      EXPECT_GT(std::string_view(error.what()).size(), 5U) << text;
    }
  }
  EXPECT_GT(ran, rounds / 50);
}

} // namespace
} // namespace hone::emulator
