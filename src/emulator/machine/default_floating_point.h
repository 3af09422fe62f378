#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

namespace hone::emulator {

/// Shields the device's work from the program's rounding mode, flush to zero and traps, and the program from
/// the device's. It sets only the two control words, as fesetenv would be a tenth of a short launch.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() {
    constexpr unsigned defaultVectorControl = 0x1f80;
    _FPU_GETCW(x87Control_);
    set(defaultVectorControl, _FPU_DEFAULT);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint &) = delete;
  DefaultFloatingPoint &operator=(const DefaultFloatingPoint &) = delete;
  ~DefaultFloatingPoint() { set(vectorControl_, x87Control_); }

private:
  static void set(unsigned vectorControl, fpu_control_t x87Control) {
    _mm_setcsr(vectorControl);
    _FPU_SETCW(x87Control);
  }

  const unsigned vectorControl_ = _mm_getcsr();
  fpu_control_t x87Control_ = 0;
};

} // namespace hone::emulator
