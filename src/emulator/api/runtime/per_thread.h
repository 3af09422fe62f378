#pragma once

#include "emulator/api/core/call.h"

namespace hone::emulator {

/// The _ptsz or _ptds form of a call: the plain one, with another meaning of stream 0.
template <auto Call, class = decltype(Call)> struct PerThread;

template <auto Call, class Status, class... Arguments> struct PerThread<Call, Status (*)(Arguments...)> {
  static Status call(Arguments... arguments) {
    const bool outer = std::exchange(thisThread.defaultStreamIsPerThread, true);
    const Status status = Call(arguments...);
    thisThread.defaultStreamIsPerThread = outer;
    return status;
  }
};

} // namespace hone::emulator
