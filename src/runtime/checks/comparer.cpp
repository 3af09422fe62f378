#include "runtime/checks/comparer.h"

#include "protocol/naming.h"

namespace hone::runtime {
namespace {

/// The driver compiles it, so it needs no ptxas. A thread takes 16 aligned bytes at a time, and goes through
/// them one by one only where they differ or the range ends.
constexpr const char *comparingKernel = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry hone_compare(.param .u64 begin, .param .u64 end, .param .u64 toFirst, .param .u64 toSecond,
                             .param .u64 answer) {
  .reg .pred %p;
  .reg .u32 %thread, %block, %threads, %blocks, %x, %y;
  .reg .u64 %begin, %end, %toFirst, %toSecond, %answer, %chunk, %stride, %at, %stop, %address, %a<2>, %b<2>;
  ld.param.u64 %begin, [begin];
  ld.param.u64 %end, [end];
  ld.param.u64 %toFirst, [toFirst];
  ld.param.u64 %toSecond, [toSecond];
  ld.param.u64 %answer, [answer];
  mov.u32 %thread, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.lo.u32 %threads, %blocks, %threads;
  mul.wide.u32 %stride, %threads, 16;
  and.b64 %chunk, %begin, -16;
  mad.wide.u32 %chunk, %thread, 16, %chunk;
CHUNK:
  setp.ge.u64 %p, %chunk, %end;
  @%p ret;
  add.u64 %stop, %chunk, 16;
  setp.lt.u64 %p, %chunk, %begin;
  setp.gt.or.u64 %p, %stop, %end, %p;
  @%p bra BYTES;
  add.u64 %address, %chunk, %toFirst;
  ld.global.v2.u64 {%a0, %a1}, [%address];
  add.u64 %address, %chunk, %toSecond;
  ld.global.v2.u64 {%b0, %b1}, [%address];
  setp.eq.u64 %p, %a0, %b0;
  setp.eq.and.u64 %p, %a1, %b1, %p;
  @%p bra NEXT;
BYTES:
  max.u64 %at, %chunk, %begin;
  min.u64 %stop, %stop, %end;
BYTE:
  add.u64 %address, %at, %toFirst;
  ld.global.u8 %x, [%address];
  add.u64 %address, %at, %toSecond;
  ld.global.u8 %y, [%address];
  setp.ne.u32 %p, %x, %y;
  @%p red.global.min.u64 [%answer], %at;
  @%p ret;
  add.u64 %at, %at, 1;
  setp.lt.u64 %p, %at, %stop;
  @%p bra BYTE;
NEXT:
  add.u64 %chunk, %chunk, %stride;
  bra CHUNK;
}
)";

} // namespace

bool Comparer::load() {
  if (!kernel_)
    kernel_ = context_.loader.load({protocol::comparingKernelName, comparingKernel});
  return !kernel_->isPending() && context_.hostBuffer.isSettled();
}

bool Comparer::compare(AddressRange range, uint64_t toFirst, uint64_t toSecond, CUdeviceptr answer,
                       CUstream stream) const {
  constexpr unsigned threads = 256, bytesPerThread = 16;
  constexpr uint64_t maxBlocks = 2048;
  const auto blocks = static_cast<unsigned>(std::min(range.size() / threads / bytesPerThread + 1, maxBlocks));
  void *arguments[] = {&range.begin, &range.end, &toFirst, &toSecond, &answer};
  return context_.driver.launchKernel(kernel_->function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments,
                                      nullptr) == CUDA_SUCCESS;
}

std::optional<Comparer::Mailbox> Comparer::send(CUdeviceptr answer, CUstream stream) {
  const DriverApi &driver = context_.driver;
  const RelaxedCapture relaxed(driver);
  Mailbox mailbox;
  if (!free_.empty()) {
    mailbox = free_.back();
    free_.pop_back();
  } else if (mailbox.words = context_.hostBuffer.reserveFlags(2);
             !mailbox.words ||
             driver.eventCreate(&mailbox.arrived, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  mailbox.words[0] = UINT32_MAX;
  mailbox.words[1] = UINT32_MAX;
  if (answer && driver.memcpyDtoHAsync(const_cast<uint32_t *>(mailbox.words), answer, sizeof same, stream) !=
                    CUDA_SUCCESS)
    return std::nullopt;
  return driver.eventRecord(mailbox.arrived, stream) == CUDA_SUCCESS ? std::optional(mailbox) : std::nullopt;
}

std::optional<uint64_t> Comparer::receive(const Mailbox &mailbox) {
  const RelaxedCapture relaxed(context_.driver);
  const CUresult status = context_.driver.eventQuery(mailbox.arrived);
  if (status == CUDA_ERROR_NOT_READY)
    return std::nullopt;
  checkDriver(status, "cuEventQuery");
  free_.push_back(mailbox);
  return uint64_t{mailbox.words[1]} << 32 | mailbox.words[0];
}

} // namespace hone::runtime
