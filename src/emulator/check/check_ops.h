#pragma once

// The handlers of the ops that a front end adds to a kernel that has a CheckPlan.

#include "emulator/check/checked_access.h"
#include "emulator/check/taint.h"

namespace hone::emulator::check_ops {

// In these, `immediate` is the site.

/// Names the instruction that the next ops and events are about.
void enterSite(const Op &op, Warp &warp);
/// Slot 0 has the taints of values that have the Effect in `mode`.
void use(const Op &op, Warp &warp);
/// The observation of a collective. Slot 0, if set, is the result's taint, and `mode` whether it is a
/// shuffle's.
void checkCollective(const Op &op, Warp &warp);
/// The observation of a block's barrier. `mode` is whether all threads must use this same instruction.
void checkBarrier(const Op &op, Warp &warp);

// These have no site of their own.

/// `immediate` points to a CheckedAccess.
void checkAccess(const Op &op, Warp &warp);
/// Slot 0 has the taints of what lanes bring to the next collective.
void publishTaint(const Op &op, Warp &warp);
/// The observation of a wait for the cluster.
void checkClusterWait(const Op &op, Warp &warp);
void noteFence(const Op &op, Warp &warp);
/// Takes the whole stack for initialised, as the device runtime writes its results through any pointer.
void trustStack(const Op &op, Warp &warp);

// For kernels that have a wgmma.

/// The registers of an instruction, named by their taints.
struct Registers {
  int64_t site;
  std::vector<Slot> written, read;
};

/// `immediate` points to the Registers of a wgmma.
void reserveRegisters(const Op &op, Warp &warp);
/// `immediate` points to those of another instruction, and `mode` is whether that is a copy.
void touchRegisters(const Op &op, Warp &warp);
void commitProducts(const Op &op, Warp &warp);
/// `immediate` is the number of groups that may stay unfinished.
void awaitProducts(const Op &op, Warp &warp);

} // namespace hone::emulator::check_ops
