#pragma once

#include "model/issue_cost.h"
#include "model/workload.h"

namespace hone::model {

/// What an instruction's machine code takes of each pipe. Accesses to memory add what their addresses decide.
PipeLoad pipeLoadOf(const ptx::Instruction &instruction, const IssueCost &cost);

/// The cycles until its result can be used, if the L1 cache serves its load.
double latencyOf(const ptx::Instruction &instruction, const IssueCost &cost, const PipeLoad &load);

/// The same for arithmetic that takes so many machine instructions.
double latencyOf(double operations, const PipeLoad &load);

/// In cycles, from one instruction to the next that depends on it.
constexpr double arithmeticLatency = 4.5, doubleLatency = 8, specialLatency = 20, l1Latency = 30;
/// From a comparison through its branch to the first instruction at the target.
constexpr double branchLatency = 18;
constexpr double barrierLatency = 20;
/// More work than this between a load and its use hides nothing more.
constexpr double longestOverlap = 600;

} // namespace hone::model
