// libcuda.so.1, for programs that use the driver API. Each symbol is a jump to the emulator's entry point, so
// the two APIs share all state.

#include "emulator/preload/refusal.h"

extern "C" void *__cudaEmulatorDriverSymbol(const char *name);

#define DRIVER_SYMBOL(name)                                                                                  \
  extern "C" {                                                                                               \
  [[gnu::visibility("hidden"), gnu::used]] void (*name##_target)() = [] { hone::emulator::refuse(#name); };  \
  [[gnu::visibility("default"), gnu::naked]] void name() { asm("jmp *" #name "_target(%rip)"); }             \
  }
#include "driver_symbols.inc"
#undef DRIVER_SYMBOL

/// By this, Hone's tools do not take the library for the driver of a GPU.
extern "C" [[gnu::visibility("default")]] const bool honeDriverIsEmulated = true;

[[gnu::constructor]] static void bindSymbols() {
  struct Symbol {
    const char *name;
    void (**target)();
  };
  constexpr static Symbol symbols[] = {
#define DRIVER_SYMBOL(name) {#name, &name##_target},
#include "driver_symbols.inc"
  };
  for (const auto &[name, target] : symbols)
    if (void *address = __cudaEmulatorDriverSymbol(name))
      *target = reinterpret_cast<void (*)()>(address);
}
