#include "emulator/api/core/routine.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "emulator/machine/default_floating_point.h"
#include "support/log.h"

namespace hone::emulator {
namespace {

class ContextMemory final : public RoutineMemory {
public:
  ContextMemory(const char *routine, const Context &context) : routine_(routine), context_(context) {}

  void require(const char *what, const void *start, size_t size, size_t alignment) const override {
    const auto fail = [&](cudaError_t error, std::string_view why) {
      printNote(fmt::format("{}: {} spans {} bytes at {}, {}", routine_, what, size, start, why));
      throw ApiError{error};
    };
    const size_t available = bytesFrom(static_cast<const std::byte *>(start), size);
    if (available == 0)
      fail(cudaErrorIllegalAddress, "which is not memory that the device can use");
    if (available < size)
      fail(cudaErrorIllegalAddress, fmt::format("but its allocation ends after {}", available));
    if (reinterpret_cast<uintptr_t>(start) % alignment != 0)
      fail(cudaErrorMisalignedAddress, fmt::format("which is not a multiple of {}", alignment));
  }

  void noteWrite(const void *start, size_t size) const override { context_.memory.noteWrite(start, size); }

private:
  /// Stops at `enough`. Only mappings of virtual memory join up.
  size_t bytesFrom(const std::byte *start, size_t enough) const {
    const std::byte *end = start;
    while (const Allocation *allocation = context_.memory.find(end)) {
      const Region *region = addressSpace().find(end);
      end = allocation->start + allocation->size;
      if (static_cast<size_t>(end - start) >= enough || !region || region->kind != Region::Kind::Mapped)
        break;
    }
    return end - start;
  }

  const char *routine_;
  const Context &context_;
};

} // namespace

void perform(const RoutineWork &routine, const Context &context) {
  const DefaultFloatingPoint floatingPoint;
  routine.run(ContextMemory(routine.name, context));
}

} // namespace hone::emulator
