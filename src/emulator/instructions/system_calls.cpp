// Each system call is a PTX function around one instruction, `syscall`, that only the emulator has.

#include "emulator/instructions/system_calls.h"

#include "emulator/instructions/device_printf.h"
#include "emulator/instructions/families.h"
#include "emulator/machine/addressing.h"
#include "emulator/machine/fault.h"

#include <cstdio>
#include <fmt/ranges.h>

namespace hone::emulator {
namespace {

constexpr std::string_view library = R"(
.version 8.0
.target sm_75
.address_size 64

.weak .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments) {
  .reg .b64 %r<2>;
  ld.param.b64 %r0, [format];
  ld.param.b64 %r1, [arguments];
  syscall.printf %r0, %r1;
  st.param.b32 [result], %r0;
}

.weak .func (.param .b64 result) malloc(.param .b64 size) {
  .reg .b64 %r, %alignment;
  ld.param.b64 %r, [size];
  mov.b64 %alignment, 1;
  syscall.malloc %r, %alignment;
  st.param.b64 [result], %r;
}

.weak .func (.param .b64 result) __cuda_syscall_aligned_malloc(.param .b64 size, .param .b64 alignment) {
  .reg .b64 %r, %alignment;
  ld.param.b64 %r, [size];
  ld.param.b64 %alignment, [alignment];
  syscall.malloc %r, %alignment;
  st.param.b64 [result], %r;
}

.weak .func free(.param .b64 address) {
  .reg .b64 %r;
  ld.param.b64 %r, [address];
  syscall.free %r;
}

.weak .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function,
                         .param .b64 characterSize) {
  .reg .b64 %r<4>;
  ld.param.b64 %r0, [text];
  ld.param.b64 %r1, [file];
  ld.param.u32 %r2, [line];
  ld.param.b64 %r3, [function];
  syscall.assert %r0, %r1, %r2, %r3;
}
)";

// All slots have 64 bits, and a result replaces the first argument.

void print(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    uint64_t &first = warp.lanes<uint64_t>(op.slots[0])[lane];
    if (first == 0) {
      first = -1;
      return;
    }
    const PrintedText printed = formatDevicePrintf(warp, lane, first, warp.read<uint64_t>(op.slots[1], lane));
    warp.block->print(printed.text);
    first = printed.argumentCount;
  });
}

void countHeapCalls(const Warp &warp) {
  if (warp.meter)
    warp.meter->countHeapCalls(std::popcount(warp.active));
}

void allocate(const Op &op, Warp &warp) {
  countHeapCalls(warp);
  Lanes<uint64_t> &values = warp.lanes<uint64_t>(op.slots[0]);
  forEachLane(warp.active, [&](unsigned lane) {
    values[lane] = warp.launch->heap->allocate(values[lane], warp.read<uint64_t>(op.slots[1], lane));
  });
}

void release(const Op &op, Warp &warp) {
  countHeapCalls(warp);
  warp.block->forgetAllocations();
  forEachLane(warp.active, [&](unsigned lane) {
    const auto address = warp.read<uint64_t>(op.slots[0], lane);
    if (address != 0 && !warp.launch->heap->release(address))
      throw Fault(Fault::Kind::IllegalAddress,
                  fmt::format("a free of {:#x}, which malloc did not give", address), lane);
  });
}

void failAssertion(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    const auto argument = [&](size_t position) { return warp.read<uint64_t>(op.slots[position], lane); };
    fmt::print(stderr, "{}:{}: {}: block: [{}], thread: [{}] Assertion `{}` failed.\n",
               readDeviceString(warp, lane, argument(1)), argument(2),
               readDeviceString(warp, lane, argument(3)), fmt::join(warp.block->coordinates(), ","),
               fmt::join(coordinatesOf(warp.index * warpSize + lane, warp.launch->block), ","),
               readDeviceString(warp, lane, argument(0)));
  });
  throw Fault(Fault::Kind::Assertion, "an assertion fails", firstLane(warp.active));
}

void decodeSystemCall(Decoder &decoder) {
  constexpr std::pair<Handler, size_t> calls[] = {
      {print, 2}, {allocate, 2}, {release, 1}, {failAssertion, 4}};
  const auto [handler, argumentCount] = calls[decoder.takeOne({"printf", "malloc", "free", "assert"})];
  decoder.require(!decoder.isGuarded());
  decoder.kernel().usesHeap |= handler == allocate || handler == release;
  Op op{handler};
  for (size_t position = 0; position < argumentCount; ++position)
    op.slots[position] = decoder.destination(position, ptx::Type::B64);
  decoder.emit(op);
}

constexpr Implementation opcodes[] = {{Opcode::Syscall, decodeSystemCall}};

} // namespace

std::string_view systemCallLibrary() { return library; }

Family systemCallFamily() { return opcodes; }

} // namespace hone::emulator
