// hone-selftest emulator|gpu NUMBER: tries what the runtime assumes of one device, and writes a SelfTest to
// stdout. It is a process of its own, so that a fault or a hang stays out of the user's.

#include "protocol/messages.h"
#include "selftest/assumptions.h"

#include <csignal>
#include <fmt/format.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
  using namespace hone;
  if (argc != 3) {
    std::fputs("hone-selftest " HONE_VERSION
               ": hone doctor, and programs built with honecc, run this themselves\n",
               stderr);
    return 2;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const gpu::DriverCalls calls = std::string_view(argv[1]) == "emulator"
                                       ? gpu::DriverCalls::startForEmulator()
                                       : gpu::DriverCalls::startForGpu();
    fmt::print("{}", protocol::encode(selftest::testAssumptions(calls, std::stoi(argv[2]))));
    return 0;
  } catch (const std::exception &error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
