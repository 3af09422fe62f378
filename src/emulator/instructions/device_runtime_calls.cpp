// The CUDA calls of device code. Each is a PTX function around one instruction, `devrt`, that only the
// emulator has, and that works on the function's parameters and result. All work goes in one queue, which is
// an order that any streams and events allow.

#include "emulator/instructions/device_runtime_calls.h"

#include "emulator/instructions/families.h"
#include "emulator/machine/addressing.h"
#include "emulator/machine/device_runtime.h"
#include "emulator/machine/fault.h"

#include <cstring>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

namespace hone::emulator {
namespace {

/// One lane's call.
struct Call {
  Warp &warp;
  unsigned lane;
  const Routine &routine;

  template <class T = uint64_t> T argument(size_t position) const {
    std::array<uint32_t, sizeof(T) / LocalMemory::wordBytes> words;
    for (uint32_t offset = warp.stack.base() + routine.parameters[position].offset; uint32_t &word : words)
      word = warp.stack.local.wordsAt(std::exchange(offset, offset + sizeof word))[lane];
    return std::bit_cast<T>(words);
  }

  /// Writes through the pointer that is the first argument.
  template <class T> uint64_t give(T value) const {
    if (argument(0) == 0)
      return status(cudaErrorInvalidValue);
    for (size_t byte = 0; byte < sizeof value; byte += sizeof(uint32_t))
      std::memcpy(locate(warp, lane, ptx::Space::Generic, argument(0) + byte, sizeof(uint32_t)),
                  reinterpret_cast<const std::byte *>(&value) + byte, sizeof(uint32_t));
    warp.launch->memory.noteWrite(reinterpret_cast<const void *>(argument(0)), sizeof value);
    return cudaSuccess;
  }

  uint64_t status(cudaError_t code) const {
    if (code != cudaSuccess)
      warp.lastError[lane] = code;
    return code;
  }

  /// Null unless all of it is global memory.
  std::byte *range(uint64_t address, uint64_t size) const {
    const Allocation *allocation = warp.launch->memory.find(address);
    return allocation && allocation->contains(address, size) ? reinterpret_cast<std::byte *>(address)
                                                             : nullptr;
  }

  DeviceRuntime &runtime() const { return *warp.launch->runtime; }
  DeviceHeap &heap() const { return *warp.launch->heap; }
};

using Child = DeviceRuntime::Child;

/// Before its parameters, a buffer has room for the launch that it is for.
constexpr uint64_t headerBytes = 64;

uint64_t newBuffer(const Call &call, uint64_t size, const Child &child) {
  const uint64_t start = call.heap().allocate(headerBytes + size, headerBytes);
  if (start == 0) {
    call.status(cudaErrorLaunchPendingCountExceeded);
    return 0;
  }
  std::memcpy(call.range(start, sizeof child), &child, sizeof child);
  return start + headerBytes;
}

Child childOf(const Call &call, size_t grid) {
  return {call.argument(0), call.argument<ptx::Extent>(grid), call.argument<ptx::Extent>(grid + 1),
          call.argument<uint32_t>(grid + 2)};
}

uint64_t launch(const Call &call, const Child &child, uint64_t buffer, uint64_t stream) {
  const size_t size = call.runtime().parameterBytes(child.kernel);
  const std::byte *parameters = call.range(buffer, size);
  if (size != 0 && !parameters)
    return call.status(cudaErrorInvalidValue);
  const cudaError_t status = call.runtime().launch(child, {parameters, size}, stream);
  call.heap().release(buffer - headerBytes);
  return call.status(status);
}

uint64_t launchFromBuffer(const Call &call) {
  Child child{};
  const std::byte *header = call.range(call.argument(0) - headerBytes, sizeof child);
  if (!header)
    return call.status(cudaErrorInvalidValue);
  std::memcpy(&child, header, sizeof child);
  return launch(call, child, call.argument(0), call.argument(1));
}

/// Rows of global memory. They are checked when the work is submitted and again when it is done.
struct Rows {
  uint64_t start, pitch, width, height;

  bool areIn(const DeviceMemory &memory) const {
    const Allocation *allocation = memory.find(start);
    uint64_t lastRow = 0;
    return allocation && width <= pitch && !__builtin_mul_overflow(height - 1, pitch, &lastRow) &&
           lastRow < allocation->size && allocation->contains(start + lastRow, width);
  }
  std::byte *row(uint64_t y) const { return reinterpret_cast<std::byte *>(start + y * pitch); }
};

uint64_t copy(const Call &call, const Rows &to, const Rows &from, uint64_t stream) {
  const DeviceMemory &memory = call.warp.launch->memory;
  if (to.width == 0 || to.height == 0)
    return cudaSuccess;
  if (!to.areIn(memory) || !from.areIn(memory))
    return call.status(cudaErrorInvalidValue);
  call.runtime().enqueue(
      [=, &memory] {
        if (!to.areIn(memory) || !from.areIn(memory))
          throw Fault(Fault::Kind::IllegalAddress, "the memory of a copy has been freed");
        for (uint64_t y = 0; y < to.height; ++y) {
          std::memmove(to.row(y), from.row(y), to.width);
          memory.noteCopy(to.row(y), from.row(y), to.width);
        }
      },
      stream);
  return cudaSuccess;
}

uint64_t copyRange(const Call &call) {
  const uint64_t size = call.argument(2);
  return copy(call, {call.argument(0), size, size, 1}, {call.argument(1), size, size, 1}, call.argument(4));
}

uint64_t copyPlane(const Call &call) {
  const uint64_t width = call.argument(4), height = call.argument(5);
  return copy(call, {call.argument(0), call.argument(1), width, height},
              {call.argument(2), call.argument(3), width, height}, call.argument(7));
}

Rows sliceOf(const cudaPitchedPtr &pointer, const cudaPos &position, const cudaExtent &extent, size_t slice) {
  const size_t offset = ((position.z + slice) * pointer.ysize + position.y) * pointer.pitch + position.x;
  return {reinterpret_cast<uint64_t>(pointer.ptr) + offset, pointer.pitch, extent.width, extent.height};
}

uint64_t copyBox(const Call &call) {
  std::array<uint32_t, sizeof(cudaMemcpy3DParms) / sizeof(uint32_t)> words;
  for (uint64_t address = call.argument(0); uint32_t &word : words)
    word = readGeneric(call.warp, call.lane, std::exchange(address, address + sizeof word), sizeof word);
  const auto box = std::bit_cast<cudaMemcpy3DParms>(words);
  uint64_t status = call.status(box.srcArray || box.dstArray ? cudaErrorInvalidValue : cudaSuccess);
  for (size_t slice = 0; slice < box.extent.depth && status == cudaSuccess; ++slice)
    status = copy(call, sliceOf(box.dstPtr, box.dstPos, box.extent, slice),
                  sliceOf(box.srcPtr, box.srcPos, box.extent, slice), call.argument(1));
  return status;
}

uint64_t fill(const Call &call, const Rows &to, int value, uint64_t stream) {
  const DeviceMemory &memory = call.warp.launch->memory;
  if (to.width == 0 || to.height == 0)
    return cudaSuccess;
  if (!to.areIn(memory))
    return call.status(cudaErrorInvalidValue);
  call.runtime().enqueue(
      [=, &memory] {
        if (!to.areIn(memory))
          throw Fault(Fault::Kind::IllegalAddress, "the memory of a fill has been freed");
        for (uint64_t y = 0; y < to.height; ++y) {
          std::memset(to.row(y), value, to.width);
          memory.noteWrite(to.row(y), to.width);
        }
      },
      stream);
  return cudaSuccess;
}

uint64_t fillRange(const Call &call) {
  return fill(call, {call.argument(0), call.argument(2), call.argument(2), 1}, call.argument<int>(1),
              call.argument(3));
}

uint64_t fillPlane(const Call &call) {
  return fill(call, {call.argument(0), call.argument(1), call.argument(3), call.argument(4)},
              call.argument<int>(2), call.argument(5));
}

uint64_t fillBox(const Call &call) {
  const auto extent = call.argument<cudaExtent>(2);
  uint64_t status = cudaSuccess;
  for (size_t slice = 0; slice < extent.depth && status == cudaSuccess; ++slice)
    status = fill(call, sliceOf(call.argument<cudaPitchedPtr>(0), {}, extent, slice), call.argument<int>(1),
                  call.argument(3));
  return status;
}

uint64_t allocate(const Call &call) {
  const uint64_t address = call.heap().allocate(call.argument(1));
  return address != 0 ? call.give(address) : call.status(cudaErrorMemoryAllocation);
}

uint64_t release(const Call &call) {
  const bool known = call.argument(0) == 0 || call.heap().release(call.argument(0));
  return call.status(known ? cudaSuccess : cudaErrorInvalidValue);
}

uint64_t getAttribute(const Call &call) {
  int value = 0;
  const cudaError_t status = call.runtime().attribute(call.argument<int>(1), call.argument<int>(2), value);
  return status == cudaSuccess ? call.give(value) : call.status(status);
}

uint64_t getLimit(const Call &call) {
  size_t value = 0;
  const cudaError_t status = call.runtime().limit(call.argument<int>(1), value);
  return status == cudaSuccess ? call.give(value) : call.status(status);
}

uint64_t getKernelAttributes(const Call &call) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = call.runtime().attributesOf(call.argument(1), attributes);
  return status == cudaSuccess ? call.give(attributes) : call.status(status);
}

uint64_t getOccupancy(const Call &call) {
  int blocks = 0;
  const cudaError_t status =
      call.runtime().occupancy(call.argument(1), call.argument<int>(2), call.argument(3), blocks);
  return status == cudaSuccess ? call.give(blocks) : call.status(status);
}

uint64_t setConditional(const Call &call) {
  if (!call.runtime().setConditional(call.argument(0), call.argument<unsigned>(1)))
    throw Fault(Fault::Kind::IllegalAddress, "cudaGraphSetConditional was given no conditional handle",
                call.lane);
  return 0;
}

/// The text must be where a kernel can read it.
template <bool ByName> uint64_t describe(const Call &call) {
  const char *text = call.runtime().describe(call.argument<cudaError_t>(0), ByName);
  const size_t size = std::strlen(text) + 1;
  const uint64_t address = call.heap().allocate(size);
  if (address == 0)
    return 0;
  std::memcpy(call.range(address, size), text, size);
  call.warp.launch->memory.noteWrite(call.range(address, size), size);
  return address;
}

uint64_t succeed(const Call &) { return cudaSuccess; }

/// Any value but those of the special streams will do.
uint64_t giveHandle(const Call &call) { return call.give(uint64_t{0x100}); }

struct Entry {
  std::string_view name;
  /// A digit for the result and for each parameter: its size in words.
  std::string_view words;
  uint64_t (*run)(const Call &);
  std::string_view prefix = "__cudaCDP2";
};

constexpr Entry entries[] = {
    {"GetParameterBuffer", "222", [](const Call &call) { return newBuffer(call, call.argument(1), {}); }},
    {"GetParameterBufferV2", "22331",
     [](const Call &call) {
       return newBuffer(call, call.runtime().parameterBytes(call.argument(0)), childOf(call, 1));
     }},
    {"LaunchDevice", "1223312",
     [](const Call &call) { return launch(call, childOf(call, 2), call.argument(1), call.argument(5)); }},
    {"LaunchDeviceV2", "122", launchFromBuffer},
    {"GetLastError", "1",
     [](const Call &call) -> uint64_t { return std::exchange(call.warp.lastError[call.lane], cudaSuccess); }},
    {"PeekAtLastError", "1", [](const Call &call) -> uint64_t { return call.warp.lastError[call.lane]; }},
    {"GetErrorName", "21", describe<true>},
    {"GetErrorString", "21", describe<false>},
    {"StreamCreateWithFlags", "121", giveHandle},
    {"StreamDestroy", "12", succeed},
    {"StreamWaitEvent", "1221", succeed},
    {"EventCreateWithFlags", "121", giveHandle},
    {"EventRecord", "122", succeed},
    {"EventRecordWithFlags", "1221", succeed},
    {"EventDestroy", "12", succeed},
    {"Malloc", "122", allocate},
    {"Free", "12", release},
    {"MemcpyAsync", "122212", copyRange},
    {"Memcpy2DAsync", "122222212", copyPlane},
    {"Memcpy3DAsync", "122", copyBox},
    {"MemsetAsync", "12122", fillRange},
    {"Memset2DAsync", "1221222", fillPlane},
    {"Memset3DAsync", "18162", fillBox},
    {"FuncGetAttributes", "122", getKernelAttributes},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", "12212", getOccupancy},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "122121", getOccupancy},
    {"DeviceGetLimit", "121", getLimit},
    {"DeviceGetCacheConfig", "12",
     [](const Call &call) { return call.give(call.runtime().cachePreference()); }},
    {"DeviceGetSharedMemConfig", "12",
     [](const Call &call) { return call.give(cudaSharedMemBankSizeFourByte); }},
    {"GraphSetConditional", "021", setConditional, "cuda"},
    {"GetDevice", "12", [](const Call &call) { return call.give(call.runtime().device()); }},
    {"GetDeviceCount", "12", [](const Call &call) { return call.give(call.runtime().deviceCount()); }},
    {"DeviceGetAttribute", "1211", getAttribute},
    {"RuntimeGetVersion", "12", [](const Call &call) { return call.give(CUDART_VERSION); }},
};

/// `immediate` points to the routine, and `mode` is the entry's position.
void runEntry(const Op &op, Warp &warp) {
  const auto &routine = *reinterpret_cast<const Routine *>(op.immediate);
  const StackObject result = routine.results.empty() ? StackObject{} : routine.results[0];
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t value = entries[op.mode].run({warp, lane, routine});
    for (uint32_t byte = 0; byte < result.size; byte += sizeof(uint32_t))
      warp.stack.local.wordsAt(warp.stack.base() + result.offset + byte)[lane] = value >> 8 * byte;
  });
}

void decodeEntry(Decoder &decoder) {
  const Entry *entry =
      std::ranges::find_if(entries, [&](const Entry &other) { return decoder.take(other.name); });
  const Routine &routine = decoder.routine();
  decoder.require(entry != std::end(entries) && routine.results.size() == (entry->words[0] != '0') &&
                  routine.parameters.size() + 1 == entry->words.size());
  decoder.kernel().usesHeap |= entry->run != setConditional;
  decoder.emit({.run = runEntry,
                .immediate = reinterpret_cast<intptr_t>(&routine),
                .mode = static_cast<uint8_t>(entry - entries)});
}

std::string writeLibrary() {
  std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n";
  for (const Entry &entry : entries) {
    const auto variable = [&](size_t position) {
      return fmt::format(".param .align 4 .b8 p{}[{}]", position, 4 * (entry.words[position] - '0'));
    };
    std::string parameters;
    for (size_t position = 1; position < entry.words.size(); ++position)
      parameters += (position > 1 ? ", " : "") + variable(position);
    for (const char *suffix : {"", "_ptsz"})
      text += fmt::format(".weak .func {0} {4}{1}{2}({3}) {{ devrt.{1}; }}\n",
                          entry.words[0] == '0' ? "" : "(" + variable(0) + ")", entry.name, suffix,
                          parameters, entry.prefix);
  }
  return text;
}

constexpr Implementation opcodes[] = {{Opcode::Devrt, decodeEntry}};

} // namespace

const std::string &deviceRuntimeLibrary() {
  static const std::string &text = *new std::string(writeLibrary());
  return text;
}

bool needsDeviceRuntime(std::string_view ptx) {
  // memmem is many times faster than find, and this may be megabytes.
  return std::ranges::any_of(
      std::array<std::string_view, 2>{"__cudaCDP2", "cudaGraphSetConditional"},
      [&](std::string_view name) { return memmem(ptx.data(), ptx.size(), name.data(), name.size()); });
}

Family deviceRuntimeFamily() { return opcodes; }

} // namespace hone::emulator
