// A weak definition of every call of a real library, which HONE_CALL_LIST names. A program that needs one
// which the emulator lacks then still loads, and learns its name if it ever makes it.

#include "emulator/preload/refusal.h"

#define LIBRARY_CALL(name)                                                                                   \
  extern "C" [[gnu::weak, gnu::visibility("default")]] void name() { hone::emulator::refuse(#name); }
#define PER_THREAD_CALL(name, suffix)
#include HONE_CALL_LIST
