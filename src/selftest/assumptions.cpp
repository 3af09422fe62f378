#include "selftest/assumptions.h"

#include "runtime/checks/comparer.h"
#include "runtime/cuda/device_kernel.h"
#include "support/error.h"

#include <cmath>

namespace hone::selftest {
namespace {

using namespace runtime;
using gpu::DriverCall;

/// It is loaded twice: as a library, as cudart does with a program's, and as a module, as a variant is.
constexpr const char *kernels = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .u32 plain;
.visible .global .attribute(.managed) .u32 managed;
.visible .const .u32 constant = 40;
// *to = *from + extra
.visible .entry move(.param .u64 to, .param .u64 from, .param .u32 extra) {
  .reg .u32 %value, %extra;
  .reg .u64 %to, %from;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u32 %extra, [extra];
  ld.global.u32 %value, [%from];
  add.u32 %value, %value, %extra;
  st.global.u32 [%to], %value;
  ret;
}
// *to = plain + managed + constant
.visible .entry sum(.param .u64 to) {
  .reg .u32 %sum, %value;
  .reg .u64 %to;
  ld.param.u64 %to, [to];
  ld.global.u32 %sum, [plain];
  ld.global.u32 %value, [managed];
  add.u32 %sum, %sum, %value;
  ld.const.u32 %value, [constant];
  add.u32 %sum, %sum, %value;
  st.global.u32 [%to], %sum;
  ret;
}
)";

/// With what a program does, and the runtime does not.
struct ProgramCalls : gpu::GraphCalls {
  explicit ProgramCalls(const DriverCalls &calls) : GraphCalls(calls) {}

  HONE_DRIVER_CALL(libraryLoadData, cuLibraryLoadData, 12000);
  HONE_DRIVER_CALL(libraryGetKernel, cuLibraryGetKernel, 12000);
  HONE_DRIVER_CALL(memAllocManaged, cuMemAllocManaged, 6000);
  HONE_DRIVER_CALL(memGetGranularity, cuMemGetAllocationGranularity, 10020);
  HONE_DRIVER_CALL(memCreate, cuMemCreate, 10020);
  HONE_DRIVER_CALL(memAddressReserve, cuMemAddressReserve, 10020);
  HONE_DRIVER_CALL(memMap, cuMemMap, 10020);
  HONE_DRIVER_CALL(memSetAccess, cuMemSetAccess, 10020);
  HONE_DRIVER_CALL(launchHostFunction, cuLaunchHostFunc, 10000);
  HONE_DRIVER_CALL(graphCreate, cuGraphCreate, 10000);
  HONE_DRIVER_CALL(graphAddKernelNode, cuGraphAddKernelNode, 12000);
  HONE_DRIVER_CALL(graphInstantiate, cuGraphInstantiateWithFlags, 11040);
  HONE_DRIVER_CALL(graphLaunch, cuGraphLaunch, 10000);
};

template <class Pointer, class... Arguments>
void call(const DriverCall<Pointer> &function, Arguments... arguments) {
  checkDriver(function.function(arguments...), function.name);
}

void expect(bool holds, const char *otherwise) {
  if (!holds)
    fail("{}", otherwise);
}

class Trials {
public:
  Trials(const gpu::DriverCalls &calls, CUdevice device) : driver_(calls), calls_(calls), device_(device) {}

  uint64_t firstStreamOffset = 0;

  /// It comes first, as the runtime's own kernels and pools must not upset the count.
  void countStreams() {
    const auto idOf = [&](CUstream stream) {
      unsigned long long id = 0;
      call(driver_.streamGetId, stream, &id);
      return id;
    };
    const auto create = [&](unsigned flags) {
      CUstream stream = nullptr;
      call(driver_.streamCreate, &stream, flags);
      return stream;
    };
    CUstream blocking = create(CU_STREAM_DEFAULT), gone = create(CU_STREAM_NON_BLOCKING);
    const uint64_t first = idOf(blocking);
    firstStreamOffset = first - idOf(CU_STREAM_LEGACY);
    call(driver_.streamDestroy, gone);
    expect(idOf(create(CU_STREAM_NON_BLOCKING)) == first + 2, "their ids do not follow each other");

    static std::atomic<bool> mayEnd = false;
    call(calls_.launchHostFunction, blocking, +[](void *) { mayEnd.wait(false); }, nullptr);
    const CUresult status = driver_.streamQuery(CU_STREAM_LEGACY);
    mayEnd = true;
    mayEnd.notify_all();
    call(driver_.streamSynchronize, blocking);
    expect(status == CUDA_ERROR_NOT_READY, "the legacy stream is idle while a blocking one has work");
  }

  void launchVariant() {
    unsigned long long current = 0, named = 1;
    CUcontext context = nullptr;
    call(driver_.ctxGetCurrent, &context);
    call(driver_.ctxGetId, context, &named);
    call(driver_.ctxGetId, nullptr, &current);
    expect(current == named, "the current context has two ids");
    call(driver_.memAlloc, &words_, wordsBytes);
    call(driver_.memsetD32Async, words_, 0U, wordsBytes / 4, CU_STREAM_LEGACY);
    move(words_, words_, 7);
    expect(read(words_) == 7, "its result is wrong");
  }

  void shareVariables() {
    CUfunction sum = generic("sum");
    const uint64_t constant = variableOf(driver_, sum, "constant").begin;
    move(variableOf(driver_, sum, "plain").begin, constant, 1);
    move(variableOf(driver_, sum, "managed").begin, constant, 2);
    launch(sum, {&words_});
    expect(read(words_) == 41 + 42 + 40, "the generic kernel sees other values");
  }

  void fillBank() {
    CUfunction sum = variant("sum");
    for (const uint32_t value : {5, 6}) {
      call(driver_.memsetD32Async, words_ + 4, value, 1, CU_STREAM_LEGACY);
      call(driver_.memcpyDtoDAsync, variableOf(driver_, sum, "constant").begin, words_ + 4, 4,
           CU_STREAM_LEGACY);
      launch(sum, {&words_});
      expect(read(words_) == value, "the kernel sees an older value");
    }
  }

  void measureAllocations() {
    constexpr size_t bytes = 3072;
    CUdeviceptr plain = 0, managed = 0;
    call(driver_.memAlloc, &plain, bytes);
    call(calls_.memAllocManaged, &managed, bytes, CU_MEM_ATTACH_GLOBAL);
    for (const auto &[start, kind] :
         {std::pair{plain, Allocation::Kind::Device},
          {managed, Allocation::Kind::Managed},
          {context_.memory.allocate(bytes, 1, CU_STREAM_LEGACY), Allocation::Kind::Pooled}}) {
      const Allocation found = allocationAt(driver_, start + bytes / 2);
      // Where it does not say, Hone concludes nothing.
      expect(!found.isPlain() || (found.kind == kind && found.range == AddressRange{start, start + bytes}),
             "it gives other bounds or another kind");
    }
  }

  void tellMappingsApart() {
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location = {CU_MEM_LOCATION_TYPE_DEVICE, device_}};
    size_t bytes = 0;
    call(calls_.memGetGranularity, &bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    CUmemGenericAllocationHandle twice = 0, once = 0;
    call(calls_.memCreate, &twice, bytes, &properties, 0);
    call(calls_.memCreate, &once, bytes, &properties, 0);
    CUdeviceptr start = 0;
    call(calls_.memAddressReserve, &start, 4 * bytes, 0, 0, 0);
    std::vector<Allocation> found;
    for (const CUmemGenericAllocationHandle handle : {twice, once, twice}) {
      const CUdeviceptr at = start + found.size() * bytes;
      const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
      call(calls_.memMap, at, bytes, 0, handle, 0);
      call(calls_.memSetAccess, at, bytes, &access, 1);
      found.push_back(allocationAt(driver_, at + 8));
      expect(found.back().kind == Allocation::Kind::Mapped &&
                 found.back().range == AddressRange{at, at + bytes},
             "it gives other bounds");
    }
    expect(found[0].block == found[2].block && found[0].block != found[1].block,
           "it does not tell which are the same memory");
  }

  void raiseFlag() {
    context_.hostBuffer.allocate(driver_);
    volatile uint32_t *flag = context_.hostBuffer.reserveFlags(1);
    expect(flag != nullptr, "there is no such memory");
    *flag = 0;
    move(reinterpret_cast<uint64_t>(flag), words_ + 8, 1);
    call(driver_.streamSynchronize, CU_STREAM_LEGACY);
    expect(*flag == 1, "the host does not see the write");
  }

  void compareCopies() {
    Comparer comparer(context_);
    expect(comparer.load() && comparer.works(), "its kernel cannot be loaded");
    constexpr uint64_t bytes = 1 << 16, planted = 5004;
    const CUdeviceptr first = context_.memory.allocate(2 * bytes, 1, CU_STREAM_LEGACY);
    expect(first != 0, "a pool gives no memory");
    call(driver_.memsetD32Async, first, 3U, 2 * bytes / 4, CU_STREAM_LEGACY);
    for (const uint64_t expected : {Comparer::same, uint64_t{first + planted}}) {
      call(driver_.memsetD32Async, words_, UINT32_MAX, 2, CU_STREAM_LEGACY);
      expect(comparer.compare({first + 1, first + bytes - 1}, 0, bytes, words_, CU_STREAM_LEGACY),
             "its kernel cannot be launched");
      const std::optional<Comparer::Mailbox> mailbox = comparer.send(words_, CU_STREAM_LEGACY);
      call(driver_.streamSynchronize, CU_STREAM_LEGACY);
      expect(mailbox && comparer.receive(*mailbox) == expected, "its answer is wrong");
      move(first + planted, first, 1);
    }
  }

  void swapNode() {
    uint32_t extra = 0;
    void *fewer[] = {&words_}, *more[] = {&words_, &words_, &extra};
    const CUDA_KERNEL_NODE_PARAMS own{generic("sum"), 1, 1, 1, 1, 1, 1, 0, fewer, nullptr, nullptr, nullptr},
        other{variant("move"), 2, 1, 1, 1, 1, 1, 0, more, nullptr, nullptr, nullptr};
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    CUgraphExec executable = nullptr;
    call(calls_.graphCreate, &graph, 0);
    call(calls_.graphAddKernelNode, &node, graph, nullptr, 0, &own);
    call(calls_.graphInstantiate, &executable, graph, 0);
    constexpr uint32_t untouched = 1000;
    const auto runsOwn = [&] {
      call(driver_.memsetD32Async, words_, untouched, 1, CU_STREAM_LEGACY);
      call(calls_.graphLaunch, executable, CU_STREAM_LEGACY);
      return read(words_) != untouched;
    };
    for (const bool byUpdate : {false, true}) {
      call(calls_.execKernelNodeSetParams, executable, node, &other);
      expect(!runsOwn(), "the node keeps its kernel");
      if (CUgraphExecUpdateResultInfo result{}; byUpdate)
        call(calls_.execUpdate, executable, graph, &result);
      else
        call(calls_.execKernelNodeSetParams, executable, node, &own);
      expect(runsOwn(), "the node does not get its own kernel back");
    }
  }

  void timeLaunch() {
    const std::unique_ptr<Stopwatch> watch = Clock::ofEvents(driver_)->makeStopwatch();
    watch->arm();
    watch->start(CU_STREAM_LEGACY);
    move(words_, words_, 0);
    watch->stop(CU_STREAM_LEGACY, true);
    call(driver_.streamSynchronize, CU_STREAM_LEGACY);
    const double time = watch->read().value_or(0);
    expect(time > 0 && std::isfinite(time), "they give no time");
  }

private:
  static constexpr size_t wordsBytes = 64;

  CUfunction generic(const char *name) {
    CUkernel kernel = nullptr;
    CUfunction function = nullptr;
    if (!library_)
      call(calls_.libraryLoadData, &library_, kernels, nullptr, nullptr, 0, nullptr, nullptr, 0);
    call(calls_.libraryGetKernel, &kernel, library_, name);
    call(calls_.kernelGetFunction, &function, kernel);
    return function;
  }

  CUfunction variant(const char *name) {
    CUfunction function = nullptr;
    if (!module_)
      call(driver_.moduleLoadData, &module_, kernels);
    call(driver_.moduleGetFunction, &function, module_, name);
    return function;
  }

  void launch(CUfunction function, std::vector<void *> arguments) const {
    call(driver_.launchKernel, function, 1, 1, 1, 1, 1, 1, 0, CU_STREAM_LEGACY, arguments.data(), nullptr);
  }
  void move(uint64_t to, uint64_t from, uint32_t extra) { launch(variant("move"), {&to, &from, &extra}); }

  uint32_t read(CUdeviceptr address) const {
    uint32_t value = 0;
    call(driver_.memcpyDtoH, &value, address, sizeof value);
    return value;
  }

  const DriverApi driver_;
  const ProgramCalls calls_;
  const CUdevice device_;
  DeviceContext context_{driver_, /*isAlwaysSafe=*/true};
  CUlibrary library_ = nullptr;
  CUmodule module_ = nullptr;
  CUdeviceptr words_ = 0;
};

struct Assumption {
  const char *text;
  Feature feature;
  void (Trials::*test)();
};

/// A fault fails all later ones too.
constexpr Assumption assumptions[] = {
    {"streams are numbered in turn, and the legacy stream waits for blocking ones", Feature::EarlyLoads,
     &Trials::countStreams},
    {"a kernel can be loaded and launched beside the program's", Feature::Variants, &Trials::launchVariant},
    {"events time a launch", Feature::Contests, &Trials::timeLaunch},
    {"the driver gives the bounds of an allocation", Feature::Allocations, &Trials::measureAllocations},
    {"the driver describes memory that a program has mapped", Feature::MappedMemory,
     &Trials::tellMappingsApart},
    {"a kernel can raise a flag in the host's memory", Feature::Data, &Trials::raiseFlag},
    {"the device can compare two copies", Feature::Checks, &Trials::compareCopies},
    {"a node of an executable graph can take another kernel, and its own again", Feature::Graphs,
     &Trials::swapNode},
    {"a copy can fill a constant bank between launches", Feature::ConstantBanks, &Trials::fillBank},
    {"another module reaches a program's variables by their addresses", Feature::Variables,
     &Trials::shareVariables}};

} // namespace

protocol::SelfTest testAssumptions(const gpu::DriverCalls &calls, int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  call(calls.deviceGet, &device, ordinal);
  call(calls.devicePrimaryCtxRetain, &context, device);
  call(calls.ctxSetCurrent, context);
  Trials trials(calls, device);
  protocol::SelfTest test{DriverApi(calls).describe(device)};
  for (const auto &[text, feature, run] : assumptions) {
    test.findings.push_back({text, feature});
    try {
      (trials.*run)();
    } catch (const Error &error) {
      constexpr size_t leastFreeBytes = size_t{256} << 20;
      if (size_t free = 0, total = 0;
          calls.memGetInfo(&free, &total) == CUDA_SUCCESS && free < leastFreeBytes)
        fail("the device has too little free memory");
      test.findings.back().failure = error.what();
    }
  }
  test.firstStreamOffset = trials.firstStreamOffset;
  return test;
}

} // namespace hone::selftest
