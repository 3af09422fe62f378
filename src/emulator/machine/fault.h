#pragma once

#include "support/error.h"

namespace hone::emulator {

/// What ends a kernel on a GPU too. A plain Error out of a kernel is something that the emulator lacks.
class Fault : public Error {
public:
  enum class Kind {
    IllegalAddress,
    MisalignedAddress,
    IllegalInstruction,
    InvalidCall,
    StackOverflow,
    Trap,
    Assertion,
    Deadlock
  };

  Fault(Kind kind, const std::string &message, unsigned lane = 0) : Error(message), kind(kind), lane(lane) {}

  Kind kind;
  unsigned lane;
};

} // namespace hone::emulator
