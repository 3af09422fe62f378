#include "emulator/machine/simd.h"

namespace hone::emulator {

bool useWideSimd = [] {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_supports("x86-64-v3") != 0;
#else
  return false;
#endif
}();

bool useWidestSimd = [] {
#if defined(__x86_64__)
  return __builtin_cpu_supports("x86-64-v4") && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}();

} // namespace hone::emulator
