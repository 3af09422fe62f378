// Instructions that tune caches and scheduling, and so change nothing here.

#include "emulator/instructions/families.h"

namespace hone::emulator {
namespace {

void ignore(Decoder &decoder) { decoder.takeAll(""); }

void decodeCreatePolicy(Decoder &decoder) {
  ignore(decoder);
  decoder.copy(decoder.destination(0, ptx::Type::B64), decoder.constant(uint64_t{0}), ptx::Type::B64);
}

constexpr Implementation opcodes[] = {
    {Opcode::Nop, ignore},
    {Opcode::Prefetch, ignore},
    {Opcode::Prefetchu, ignore},
    {Opcode::ApplyPriority, ignore},
    {Opcode::Discard, ignore},
    {Opcode::PmEvent, ignore},
    {Opcode::SetMaxNReg, ignore},
    // A grid starts only when those before it in its stream have ended.
    {Opcode::GridDepControl, ignore},
    {Opcode::CreatePolicy, decodeCreatePolicy},
};

} // namespace

Family hintFamily() { return opcodes; }

} // namespace hone::emulator
