#pragma once

#include "compiler/analysis/domain.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/variables.h"

namespace hone::analysis {

/// An access with its address as `base + offset`. For `a[y * 100 + x]` in blocks of 16 by 16 threads, the
/// offset is `4*tid.x + 400*tid.y + 64*ctaid.x + 6400*ctaid.y`. What is not understood is an irregular
/// variable, so every access has one.
struct AffineAccess {
  MemoryAccess access;
  /// A pointer, which need not be in the access's address space.
  llvm::Value *base;
  /// In bytes.
  Polynomial offset;
  /// The address is `base + offset` modulo 2^bits.
  unsigned bits;
  /// What holds of the variables whenever the access is made.
  Domain domain;

  /// Whether `bits` covers the whole address. If not, an int may have wrapped: the strides still describe the
  /// usual case, but no address may be computed from them.
  bool isExact() const;
  /// Whether the base is a parameter, a variable or a local array, and not a pointer that was loaded or
  /// chosen.
  bool hasFixedBase() const;
  /// Whether the base is fixed, and each term is uniform or a uniform multiple of one index or counter.
  bool isAffine() const;
};

/// The addresses of the loads, stores, atomics and copies in a kernel's own body.
struct AffineAccesses {
  Variables variables;
  /// In the order of KernelMemory::accesses.
  std::vector<AffineAccess> accesses;
  /// Where the loads and stores of `wmma` begin. Their size is 0.
  std::vector<AffineAccess> matrices{};
};

/// Whether the offsets of both count from one address, which is the same for the whole launch.
bool haveSameBase(const AffineAccess &first, const AffineAccess &second);

} // namespace hone::analysis
