#pragma once

#include "emulator/machine/call_stack.h"

#include <algorithm>
#include <cassert>
#include <climits>

namespace hone::emulator {

/// Lanes of a warp that are at the same block of the same frame, and so run together.
struct Path {
  /// A path at a collective or barrier waits in its block's terminator.
  enum class State : uint8_t { Ready, Spinning, AtCollective, AtBarrier, AtClusterBarrier };

  Path(const BasicBlock *block = nullptr, Frame *frame = nullptr, Mask lanes = 0, State state = State::Ready)
      : block(block), lanes(lanes), frame(frame), state(state) {}
  // Member by member: a wide load of what narrow stores have just written stalls the processor.
  Path(const Path &other) : Path(other.block, other.frame, other.lanes, other.state) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the members are read first.
  Path &operator=(const Path &other) {
    return *std::construct_at(this, other.block, other.frame, other.lanes, other.state);
  }

  bool canJoin(const Path &other) const {
    return other.block == block && other.frame == frame && other.state == state;
  }
  /// The same lanes, ready at the next block.
  Path next() const { return {block->next(), frame, lanes}; }

  const BasicBlock *block;
  Mask lanes;
  Frame *frame;
  State state;
};

/// The paths of a warp other than the running one, and the choice of which runs next. That is the one in the
/// deepest call with the lowest rank, which makes paths meet again as early as they can.
class PathScheduler {
public:
  void clear() { paths_.clear(); }
  std::span<const Path> all() const { return paths_; }
  bool anyIs(Path::State state) const {
    return std::ranges::find(paths_, state, &Path::state) != paths_.end();
  }
  Mask lanes() const {
    Mask lanes = 0;
    for (const Path &path : paths_)
      lanes |= path.lanes;
    return lanes;
  }

  /// Adds the path, or joins it to one at the same place. It may have no lanes.
  void add(const Path &path) {
    assert((path.lanes & lanes()) == 0);
    if (path.lanes == 0)
      return;
    for (Path &other : paths_)
      if (path.canJoin(other)) {
        other.lanes |= path.lanes;
        return;
      }
    paths_.push_back(path);
  }

  /// Takes out the path that is to run, if any is ready. `horizon` is the rank at which it would meet or
  /// overtake another.
  bool takeReady(Path &path, unsigned &horizon) {
    const auto runsBefore = [](const Path &a, const Path &b) {
      return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth
                                              : a.block->rank < b.block->rank;
    };
    Path *first = nullptr;
    for (Path &other : paths_)
      if (other.state == Path::State::Ready && (!first || runsBefore(other, *first)))
        first = &other;
    if (!first)
      return false;
    path = *first;
    *first = paths_.back();
    paths_.pop_back();
    horizon = UINT_MAX;
    for (const Path &other : paths_)
      if (other.state == Path::State::Ready && other.frame == path.frame)
        horizon = std::min(horizon, other.block->rank);
    return true;
  }

  /// Joins the only other path to the running one, if it waits at the same place, as after most `if`s.
  [[gnu::always_inline]] bool rejoin(Path &running, unsigned &horizon) {
    assert(!paths_.empty());
    if (paths_.size() != 1 || !running.canJoin(paths_.back()))
      return false;
    running.lanes |= paths_.back().lanes;
    paths_.pop_back();
    horizon = UINT_MAX;
    return true;
  }

  /// Gives the paths that have yielded another turn.
  void wakeSpinning() {
    for (Path &path : paths_)
      if (path.state == Path::State::Spinning)
        path.state = Path::State::Ready;
  }

  /// Lets the only path go on from where it waits.
  void advanceOnlyPath() {
    assert(paths_.size() == 1);
    paths_.front() = paths_.front().next();
  }

  /// Lets those of `lanes` that wait in that way go on, after calling `complete` for each path of them.
  void release(Path::State waiting, Mask lanes, const auto &complete) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t position = 0; position < paths_.size(); ++position)
      if (Path path = paths_[position]; path.state == waiting && (path.lanes & lanes) != 0) {
        paths_[position].lanes &= ~lanes;
        path.lanes &= lanes;
        complete(path);
        add(path.next());
      }
    std::erase_if(paths_, [](const Path &path) { return path.lanes == 0; });
  }

private:
  std::vector<Path> paths_;
};

} // namespace hone::emulator
