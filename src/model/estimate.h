#pragma once

#include "model/instruction_traits.h"
#include "model/issue_cost.h"
#include "ptx/data_flow.h"

namespace hone::model {

/// What the steps of `issueCosts` share. Each follows one thing that ptxas does.
struct Estimate {
  BodyTarget target;
  /// Simplified.
  const ptx::Body &body;
  const ptx::ControlFlow &flow;
  const ptx::DataFlow &values;
  std::vector<IssueCost> costs;

  const ptx::Instruction &operator[](size_t index) const { return body.instructions[index]; }
  /// Adds to what runs once each time that the loop is entered.
  void chargeBefore(unsigned loop, float count) {
    costs[flow[loop].dominator == ptx::ControlFlow::none ? 0 : flow[flow[loop].dominator].last].issued +=
        count;
  }
  void setOperations(size_t index, float count) { costs[index].issued = costs[index].operations = count; }
};

// arithmetic_costs.cpp
void weighAndFuse(Estimate &estimate);

// access_costs.cpp
void keepArraysInRegisters(Estimate &estimate);
void mergeAccesses(Estimate &estimate);
void combineAtomics(Estimate &estimate);

// operand_costs.cpp
void loadOperands(Estimate &estimate);
void copyVariables(Estimate &estimate);

// branch_costs.cpp
void unrollLoops(Estimate &estimate);
void layOutBranches(Estimate &estimate);

} // namespace hone::model
