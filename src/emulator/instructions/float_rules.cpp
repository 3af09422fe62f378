#include "emulator/instructions/float_rules.h"

#include <cfenv>

namespace hone::emulator {
namespace {

// An op of its own, so that the host's compiler cannot move arithmetic across it.
void setRoundingMode(const Op &op, Warp &) {
  constexpr int hostModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(hostModes[op.mode]);
}

} // namespace

Rounding takeRounding(Decoder &decoder) {
  return static_cast<Rounding>(decoder.takeAny({"rn", "rz", "rm", "rp"}).value_or(0));
}

void emitRoundingMode(Decoder &decoder, Rounding rounding) {
  decoder.emit({.run = setRoundingMode, .mode = static_cast<uint8_t>(rounding)});
}

} // namespace hone::emulator
