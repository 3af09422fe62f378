#include "model/issue_cost.h"

#include "model/estimate.h"
#include "model/simplify.h"

namespace hone::model {

std::vector<IssueCost> issueCosts(const ptx::Body &body, BodyTarget target) {
  const ptx::ControlFlow flow(body);
  const ptx::Body simple = simplified(body, flow);
  const ptx::DataFlow values(simple, flow);
  Estimate estimate{target, simple, flow, values, std::vector<IssueCost>(body.instructions.size())};

  weighAndFuse(estimate);
  keepArraysInRegisters(estimate);
  mergeAccesses(estimate);
  combineAtomics(estimate);
  copyVariables(estimate);
  loadOperands(estimate);
  // These two go by the size of code, so they come last.
  unrollLoops(estimate);
  layOutBranches(estimate);
  return std::move(estimate.costs);
}

} // namespace hone::model
