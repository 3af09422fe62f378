#pragma once

#include "ptx/body.h"
#include "ptx/loop_nest.h"

namespace hone::ptx {

/// The number of each instruction's basic block, counted in the order of the text. A block starts at each
/// branch's target, and after each instruction for which `endsBlock` holds.
std::vector<unsigned> splitIntoBlocks(const Body &body, bool (*endsBlock)(const Instruction &));

/// A body's basic blocks, which only branches and exits end. All is exact for the loops that compilers make,
/// and near enough for an estimate otherwise.
class ControlFlow {
public:
  static constexpr unsigned none = LoopNest::none;

  struct Block {
    /// Indices of instructions.
    size_t first = 0, last = 0;
    std::vector<unsigned> successors, predecessors;
    /// Its place in `order`; `none` if it is unreachable.
    unsigned rank = none;
    unsigned dominator = none;
    /// Where all ways from it meet again, but for those that end the thread.
    unsigned join = none;
    bool onlyExits = false;
  };

  explicit ControlFlow(const Body &body);

  const Block &operator[](unsigned block) const { return blocks_[block]; }
  /// The reachable blocks, each before its successors except along back edges.
  const std::vector<unsigned> &order() const { return order_; }
  /// Their instructions.
  const std::vector<size_t> &instructionOrder() const { return instructionOrder_; }

  // These take indices of instructions.
  unsigned blockOf(size_t index) const { return blockOf_[index]; }
  unsigned loopOf(size_t index) const { return loops_.loopOf(blockOf_[index]); }
  bool isInLoop(size_t index, unsigned head) const { return loops_.contains(head, blockOf_[index]); }
  bool dominates(size_t earlier, size_t later) const;
  /// Of its innermost loop, which must exist.
  bool runsInEveryTrip(size_t index) const;

private:
  void split(const Body &body);
  void link(const Body &body);
  void sort();
  void findDominators();
  void findJoins();
  void findLoops();

  std::vector<Block> blocks_;
  std::vector<unsigned> blockOf_, order_;
  std::vector<size_t> instructionOrder_;
  LoopNest loops_;
};

} // namespace hone::ptx
