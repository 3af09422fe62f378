#pragma once

#include "protocol/formula.h"

namespace hone::protocol {

/// The grid, block and dynamic shared memory of a kernel. They start as those of the program's launch.
struct LaunchShape {
  using Axes = std::array<Formula, 3>;

  static Axes programs(Place::Source source) {
    const auto along = [&](uint32_t axis) { return Formula(Formula::Kind::Value, Place{source, axis}); };
    return {along(0), along(1), along(2)};
  }

  Axes grid = programs(Place::Source::Grid);
  Axes block = programs(Place::Source::Block);
  Formula sharedBytes{Formula::Kind::SharedBytes};

  Formula blocks() const { return grid[0] * grid[1] * grid[2]; }
  Formula blockThreads() const { return block[0] * block[1] * block[2]; }

  bool operator==(const LaunchShape &) const = default;
};

/// A kernel in a module of its own.
struct PlannedKernel {
  std::string entryName;
  std::string fatbin;
  LaunchShape shape{};
  unsigned registers = 0;
};

/// Eight bytes that a plan's kernels take after the program's arguments and the addresses of its variables.
struct ExtraArgument {
  enum class Kind : uint8_t {
    /// The formula's value.
    Number,
    /// The address of that many bytes of device memory, which no other launch uses meanwhile.
    Scratch,
    /// The address of a 32-bit counter that is 0 at the start.
    Counter,
    /// The address of the next launch's counter, which the plan must set to 0. That saves each a memset.
    NextCounter,
    /// The address of a byte that tells the host that the folded tables have changed.
    MissFlag
  };
  Kind kind = Kind::Number;
  Formula formula{};
};

/// A formula that must not be 0 for a launch.
struct Precondition {
  Formula formula;
  /// Why the plan does not suit a launch for which it is.
  std::string otherwise;
};

/// How to get the results of one launch: the kernels run in turn, in its stream. A plan without kernels
/// stands for the generic kernel.
///
/// The runtime adds what follows from the plan's outline. One with several kernels, or with another shape,
/// serves no launch that is cooperative or has attributes; with another shape, none with clusters; and with
/// several kernels, none once a second host thread could come between them.
struct LaunchPlan {
  static constexpr size_t maxKernels = 4;
  static constexpr size_t maxArguments = 8;

  std::vector<PlannedKernel> kernels;
  std::vector<ExtraArgument> arguments{};
  std::vector<Precondition> preconditions{};
  /// The variables, by their place in the summary, that its kernel has in a constant bank of its own. Each is
  /// copied there before each launch, so the plan serves only one stream.
  std::vector<uint32_t> bankVariables{};
};

} // namespace hone::protocol
