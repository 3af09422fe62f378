// The CUDA calls of device code. Each is a PTX function around one instruction, `devrt`, that only the
// emulator has, and that works on the function's parameters and result. All work goes in one queue, which is
// an order that any streams and events allow.

#include "emulator/instructions/device_runtime_calls.h"

#include "emulator/instructions/families.h"
#include "emulator/machine/addressing.h"
#include "emulator/machine/device_runtime.h"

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
    for (uint32_t offset = warp.stackBase() + routine.parameters[position].offset; uint32_t &word : words)
      word = warp.local.wordsAt(std::exchange(offset, offset + sizeof word))[lane];
    return std::bit_cast<T>(words);
  }

  /// Writes through the pointer that is the first argument.
  template <class T> uint64_t give(T value) const {
    if (argument(0) == 0)
      return status(cudaErrorInvalidValue);
    for (size_t byte = 0; byte < sizeof value; byte += sizeof(uint32_t))
      std::memcpy(locate(warp, lane, ptx::Space::Generic, argument(0) + byte, sizeof(uint32_t)),
                  reinterpret_cast<const std::byte *>(&value) + byte, sizeof(uint32_t));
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

uint64_t copy(const Call &call) {
  const uint64_t size = call.argument(2);
  std::byte *to = call.range(call.argument(0), size), *from = call.range(call.argument(1), size);
  if (!to || !from)
    return call.status(size == 0 ? cudaSuccess : cudaErrorInvalidValue);
  call.runtime().enqueue([=] { std::memmove(to, from, size); }, call.argument(4));
  return cudaSuccess;
}

uint64_t fill(const Call &call) {
  const uint64_t size = call.argument(2);
  std::byte *to = call.range(call.argument(0), size);
  if (!to)
    return call.status(size == 0 ? cudaSuccess : cudaErrorInvalidValue);
  call.runtime().enqueue([=, value = call.argument<int>(1)] { std::memset(to, value, size); },
                         call.argument(3));
  return cudaSuccess;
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
  const cudaError_t status = call.runtime().attribute(call.argument<int>(1), value);
  return status == cudaSuccess ? call.give(value) : call.status(status);
}

/// The text must be where a kernel can read it.
template <bool ByName> uint64_t describe(const Call &call) {
  const char *text = call.runtime().describe(call.argument<cudaError_t>(0), ByName);
  const size_t size = std::strlen(text) + 1;
  const uint64_t address = call.heap().allocate(size);
  if (address != 0)
    std::memcpy(call.range(address, size), text, size);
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
    {"MemcpyAsync", "122212", copy},
    {"MemsetAsync", "12122", fill},
    {"GetDevice", "12", [](const Call &call) { return call.give(0); }},
    {"GetDeviceCount", "12", [](const Call &call) { return call.give(1); }},
    {"DeviceGetAttribute", "1211", getAttribute},
    {"RuntimeGetVersion", "12", [](const Call &call) { return call.give(CUDART_VERSION); }},
};

/// `immediate` points to the routine, and `mode` is the entry's position.
void runEntry(const Op &op, Warp &warp) {
  const auto &routine = *reinterpret_cast<const Routine *>(op.immediate);
  const StackObject &result = routine.results[0];
  forEachLane(warp.active, [&](unsigned lane) {
    const uint64_t value = entries[op.mode].run({warp, lane, routine});
    for (uint32_t byte = 0; byte < result.size; byte += sizeof(uint32_t))
      warp.local.wordsAt(warp.stackBase() + result.offset + byte)[lane] = value >> 8 * byte;
  });
}

void decodeEntry(Decoder &decoder) {
  const Entry *entry =
      std::ranges::find_if(entries, [&](const Entry &other) { return decoder.take(other.name); });
  const Routine &routine = decoder.routine();
  decoder.require(entry != std::end(entries) && routine.results.size() == 1 &&
                  routine.parameters.size() + 1 == entry->words.size());
  decoder.kernel().usesHeap = true;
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
      text += fmt::format(".weak .func ({0}) __cudaCDP2{1}{2}({3}) {{ devrt.{1}; }}\n", variable(0),
                          entry.name, suffix, parameters);
  }
  return text;
}

constexpr Opcode opcodes[] = {{"devrt", decodeEntry}};

} // namespace

const std::string &deviceRuntimeLibrary() {
  static const std::string &text = *new std::string(writeLibrary());
  return text;
}

Family deviceRuntimeFamily() { return opcodes; }

} // namespace hone::emulator
