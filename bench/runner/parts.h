#pragma once

#include "session.h"

namespace hone::bench {

// correctness.cpp
void runChecks(Session &session);
void runSanitizer(Session &session);

// timing.cpp
void runBenchmark(Session &session);
void runProcesses(Session &session);

// contests.cpp
void runProxies(Session &session);
void runExtraPrograms(Session &session);

// fidelity.cpp
void runInstructions(Session &session);
void runCounters(Session &session);

} // namespace hone::bench
