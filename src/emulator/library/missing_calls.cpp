// A weak definition of every call of the real runtime. A program that needs one which the emulator lacks then
// still loads, and learns its name if it ever makes it.

#include <fmt/format.h>

namespace hone::emulator {
// Declared here, as CUDA's headers would clash with the definitions below.
[[noreturn]] void giveUp(std::string_view message);
} // namespace hone::emulator

[[noreturn]] static void lack(const char *call) {
  hone::emulator::giveUp(fmt::format("the emulator does not support {}", call));
}

#define RUNTIME_CALL(name)                                                                                   \
  extern "C" [[gnu::weak]] void name() { lack(#name); }
#define PER_THREAD_CALL(name, suffix)
#include "runtime_calls.inc"
