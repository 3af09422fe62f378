#pragma once

#include "runtime/cuda/device_context.h"
#include "runtime/cuda/memory_map.h"

namespace hone::runtime {

/// Compares device memory in one context, and brings the answers to the host without waiting for them.
class Comparer {
public:
  /// The answer if nothing differs.
  static constexpr uint64_t same = UINT64_MAX;

  /// Where an answer arrives. Each is used again and again, and goes with the context.
  struct Mailbox {
    CUevent arrived = nullptr;
    volatile uint32_t *words = nullptr;
  };

  explicit Comparer(DeviceContext &context) : context_(context) {}

  /// Whether its kernel is loaded, or has failed to load. The first call asks for it.
  bool load();
  bool works() const { return kernel_ && kernel_->function; }

  /// Lowers the word at `answer` to the first address in `range` at which the two differ. Each of them lies
  /// that many bytes from the range, a multiple of 16.
  bool compare(AddressRange range, uint64_t toFirst, uint64_t toSecond, CUdeviceptr answer,
               CUstream stream) const;

  /// Once the stream has come this far, the mailbox has the word at `answer`; `same` if that is 0. Nothing if
  /// CUDA has refused.
  std::optional<Mailbox> send(CUdeviceptr answer, CUstream stream);
  /// Nothing while it is under way. Throws an Error if the stream has failed. After an answer, the mailbox is
  /// gone.
  std::optional<uint64_t> receive(const Mailbox &mailbox);

private:
  DeviceContext &context_;
  std::shared_ptr<const Loader::Module> kernel_;
  std::vector<Mailbox> free_;
};

} // namespace hone::runtime
