#pragma once

#include "compiler/analysis/independence.h"
#include "compiler/schedule/members.h"

namespace hone::schedule {

/// Which schedules a kernel allows, in the launch that its module names (ir/launch_plan.h).
class Rules {
public:
  /// The kernel's loops must be in simplified and closed form.
  Rules(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses);

  const Space &space() const { return space_; }
  /// Whether no thread touches what another writes, given the size 1 along `flatAxes`.
  bool areThreadsFree() const { return isFree_; }
  analysis::Axes flatAxes() const { return isFree_ ? independence_.freeIfFlat : analysis::Axes(); }
  const analysis::ThreadRelations &relations() const { return relations_; }

  ir::Refusal refuse(const Schedule &schedule);
  /// The part of that which is only about the launch's sizes.
  ir::Refusal refuseShape(const Schedule &schedule) const;
  /// A barrier or a collective that only some threads of its block or warp may come to.
  analysis::Obstacle divergentMeeting();
  Members membersOf(const Schedule &schedule) { return variation_.membersOf(schedule); }
  /// Whether the schedule's tiles may reach past the program's indices along the axis.
  bool overhangs(const Schedule &schedule, unsigned axis) const;

  /// What merged blocks take in all.
  struct SharedBytes {
    uint64_t fixed = 0, dynamic = 0;
  };
  SharedBytes sharedBytesOf(const Members &members) const;
  /// From the dynamic shared memory of one merged block to the next one's.
  uint64_t dynamicSharedPitch() const;
  /// The instructions of the merged kernel, without its cold code.
  uint64_t sizeOf(const Members &members) const;

private:
  ir::Refusal refuseMerging(const Schedule &schedule);
  ir::Refusal refuseTurns(const Schedule &schedule, const Members &members);
  analysis::Obstacle findDivergentMeeting();

  llvm::Function &kernel_;
  const analysis::ThreadRelations &relations_;
  const analysis::Independence &independence_;
  const Space space_;
  const bool isFree_;
  Variation variation_;
  /// What stands against merging any threads, those of one block, and blocks.
  analysis::Obstacle againstMembers_, againstWarps_, againstBlocks_;
  std::optional<analysis::Obstacle> divergentMeeting_;
};

/// The instructions of a block from its first use of the carry flag to its last, which a thread must do for
/// one member at a time. Empty if there are none.
llvm::iterator_range<llvm::BasicBlock::iterator> carryChainOf(llvm::BasicBlock &block);

} // namespace hone::schedule
