#include "run_ptx.h"

#include "emulator/frontend/kernel_builder.h"
#include "emulator/machine/launch.h"

namespace hone::emulator {

PtxRun runPtx(const std::string &code, unsigned threads, unsigned blocks, const std::string &declarations,
              bool measured) {
  const std::string text = ".version 8.0 .target sm_90 .address_size 64\n" + declarations + R"(
    .entry test(.param .u64 results, .param .u64 scratch) {
      .reg .b64 d, d<4>, memory; .reg .b32 r, r<4>, tid; .reg .b16 h, h<4>; .reg .pred p, p<4>;
      mov.b64 d, 0; mov.b32 r, 0; mov.b16 h, 0; mov.pred p, 0;
      ld.param.u64 memory, [scratch];
      mad.lo.u32 tid, %ctaid.x, %ntid.x, %tid.x;
      )" + code + R"(
      cvt.u64.u32 d0, r; cvt.u64.u16 d1, h; selp.b64 d2, 1, 0, p;
      or.b64 d, d, d0; or.b64 d, d, d1; or.b64 d, d, d2;
      ld.param.u64 d0, [results]; mad.wide.u32 d0, tid, 8, d0; st.global.u64 [d0], d;
    })";
  PtxRun run{.results = std::vector<uint64_t>(size_t{threads} * blocks)};
  DeviceMemory memory;
  // Unlike a vector, an allocation begins a sector.
  const Allocation results = memory.allocate(run.results.size() * sizeof(uint64_t), Allocation::Kind::Device);
  void *parameters[] = {results.start, memory.allocate(4096, Allocation::Kind::Device).start};
  Program program({text}, memory);
  const std::unique_ptr<Kernel> kernel =
      buildKernel(program, *program.find("test"), gpu::defaultProduct().capability());
  LaunchOutput output;
  runGrid({.kernel = *kernel,
           .device = gpu::defaultProduct(),
           .memory = memory,
           .grid = {blocks, 1, 1},
           .block = {threads, 1, 1},
           .parameters = std::as_writable_bytes(std::span(parameters)),
           .residentBlocks = blocks,
           .measured = measured},
          output);
  std::ranges::copy(results.bytes(), std::as_writable_bytes(std::span(run.results)).begin());
  run.counters = output.measurements.counters;
  run.work = output.measurements.work;
  return run;
}

} // namespace hone::emulator
