// Runs the programs that the arguments name, or all. Each prints its name first, which shows whose a crash
// is.

#include "runner.h"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <sys/time.h>

int main(int argc, char **argv) {
  // A miscompiled loop may never end.
  constexpr itimerval processorLimit = {.it_interval = {}, .it_value = {.tv_sec = 10, .tv_usec = 0}};

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const Program *program = programs; program->name; ++program) {
    if (argc > 1 && std::find(argv + 1, argv + argc, std::string_view(program->name)) == argv + argc)
      continue;
    std::puts(program->name);
    setitimer(ITIMER_VIRTUAL, &processorLimit, nullptr);
    program->run(program->name);
  }
}
