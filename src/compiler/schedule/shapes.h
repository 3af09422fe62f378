#pragma once

#include "compiler/schedule/regions.h"
#include "compiler/schedule/schedule.h"

namespace llvm {
class ScalarEvolution;
} // namespace llvm

namespace hone::schedule {

/// How a value differs within a group of threads that run in lock step.
struct Shape {
  enum class Kind : uint8_t { Same, Strided, Varying };

  Kind kind = Kind::Same;
  /// Each thread's value is so much more than that of the one before.
  uint64_t stride = 0;
  /// The first thread's is a multiple of `alignment`, a power of two, plus at most `slack`.
  uint64_t alignment = 1, slack = 0;

  static Shape varying() { return {Kind::Varying}; }
  bool isSame() const { return kind == Kind::Same; }
  bool isStrided() const { return kind == Kind::Strided; }
  bool isVarying() const { return kind == Kind::Varying; }

  bool operator==(const Shape &) const = default;
};

/// Threads whose values are compared.
struct Group {
  /// The members of one thread.
  static Group of(const Factor &factor);
  static Group ofWarp(const Space &space);
  static Group ofBlock();

  std::array<Shape, axisCount> indices{};
  /// How many there are, if an index is strided.
  unsigned count = 0;
  /// They are threads of the hardware, and so differ in their lanes and in what collectives give them.
  bool areApart = false;
};

/// The shapes of all of a kernel's values in one group. With 4 neighbours along x, `i = 256 * blockIdx.x +
/// threadIdx.x` has the stride 1 and the alignment 4. So `i / 100` and `i < 1000` are the same for all, and
/// `&floats[i]` is the start of 16 aligned bytes. A variable in shared memory is the same for several blocks
/// if they store the same in it.
class Shapes {
public:
  Shapes(Regions &regions, llvm::ScalarEvolution &evolution, const Group &group);

  Shape of(const llvm::Value *value) const;

  /// The regions in which the group may go different ways, each with whether it may first do so further in
  /// than at the region's start.
  const llvm::DenseMap<const Region *, bool> &divergent() const { return divergent_; }
  /// A branch that differs and has no region, or null.
  const llvm::Instruction *tangle() const { return tangle_; }

private:
  class Solver;

  llvm::DenseMap<const llvm::Value *, Shape> shapes_;
  llvm::DenseMap<const Region *, bool> divergent_;
  const llvm::Instruction *tangle_ = nullptr;
};

/// For a block. More would have to be asked for before the launch.
constexpr uint64_t maxSharedBytes = 48 << 10;

/// The variables of shared memory that the module uses.
llvm::SmallVector<llvm::GlobalVariable *> sharedVariablesOf(llvm::Module &module);

} // namespace hone::schedule
