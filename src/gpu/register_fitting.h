#pragma once

#include "gpu/assembler.h"

#include <optional>

namespace hone::gpu {

constexpr unsigned registersOfLargestBlock = 64;

/// Whether one of ptxas's options does.
bool limitsRegisters(std::span<const std::string> options);

/// Kernels that have bounds of their own are left alone.
std::string withCaps(std::string_view ptx, const RegisterCaps &caps);

/// The most registers, fewer than `registers` by at most 8, at which a multiprocessor of `arch` (90 for
/// sm_90) holds more warps. 0 if there is no such number.
unsigned registerStepBelow(unsigned registers, unsigned arch);

/// The PTX with a limit on one kernel's registers. Nothing if the kernel or ptxas's options set one already,
/// or the code has `setmaxnreg`.
std::optional<std::string> capRegisters(std::string_view ptx, const std::string &kernel, unsigned registers,
                                        std::span<const std::string> options);

/// Like `assemble`. A kernel that is just above a step in occupancy, up to 64, is then capped at that step,
/// if ptxas can meet the cap by recomputing values: without a spill, and with hardly more instructions. The
/// program's own launch bounds and register limits are left alone. The step to a block of 1,024 threads may
/// cost a spill of the registers that it saves.
Assembly assembleToFit(const Toolkit &toolkit, std::string_view ptx, std::string_view arch,
                       std::span<const std::string> options);

} // namespace hone::gpu
