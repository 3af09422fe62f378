#include "emulator/machine/warp.h"

#include "emulator/machine/fault.h"
#include "emulator/machine/simd.h"
#include "emulator/machine/thread_block.h"

#include <climits>
#include <fmt/ranges.h>

namespace hone::emulator {
namespace {

using Kind = Terminator::Kind;

constexpr unsigned pollsBeforeYielding = 16;
constexpr unsigned iterationsBeforeYielding = 1 << 17;

} // namespace

void Warp::start(ThreadBlock &owner, unsigned warpIndex) {
  block = &owner;
  launch = &owner.launch();
  meter = owner.meter();
  index = warpIndex;
  const uint64_t threads = volumeOf(launch->block) - uint64_t{index} * warpSize;
  live = threads >= warpSize ? allLanes : laneBit(threads) - 1;
  state_ = State::Runnable;
  atCollective_ = futilePolls_ = iterations_ = 0;
  clusterArrivals = lastError = {};
  freeFrames_.clear();
  for (Frame &frame : frames_)
    freeFrames_.push_back(&frame);
  const Routine &entry = *launch->kernel.entry;
  paths_.assign(1, {entry.blocks.data(), newFrame(entry, nullptr, live), live});
}

Warp::State Warp::run() {
  passClusterBarrier();
  for (Path &path : paths_)
    if (path.state == Path::State::Spinning)
      path.state = Path::State::Ready;
  for (;;) {
    Path path{};
    unsigned horizon = 0;
    if (atCollective_ != 0)
      releaseCollectives(false);
    if (takeReadyPath(path, horizon))
      runPath(path, horizon);
    else if (std::ranges::any_of(paths_, [](const Path &other) {
               return other.state == Path::State::Spinning || other.state == Path::State::AtClusterBarrier;
             }))
      return state_ = State::Runnable;
    else if (!releaseCollectives(true))
      return state_ = paths_.empty() ? State::Finished : State::AtBarrier;
  }
}

void Warp::notePoll(uint64_t observation) {
  if (std::ranges::find(recentPolls_, observation) != recentPolls_.end())
    ++futilePolls_;
  else
    recentPolls_[novelPolls_++ % recentPolls_.size()] = observation;
}

/// At a back edge. A loop that merely is long yields too, but only when that cannot part the warp's lanes.
inline bool Warp::shouldYield() {
  if (futilePolls_ < pollsBeforeYielding && (++iterations_ < iterationsBeforeYielding || !paths_.empty()))
    return false;
  futilePolls_ = iterations_ = 0;
  return true;
}

void Warp::enter(const Path &path) {
  frame_ = path.frame;
  registerTop_ = reinterpret_cast<uintptr_t>(frame_->registers.data() + frame_->routine->registerRows);
  active = converged = path.lanes;
}

void Warp::schedule(const Path &path) {
  if (path.lanes == 0)
    return;
  for (Path &other : paths_)
    if (other.block == path.block && other.frame == path.frame && other.state == path.state) {
      other.lanes |= path.lanes;
      return;
    }
  paths_.push_back(path);
}

/// `horizon` is the rank at which the path would meet or overtake another.
bool Warp::takeReadyPath(Path &path, unsigned &horizon) {
  const auto runsBefore = [](const Path &a, const Path &b) {
    return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth : a.block->rank < b.block->rank;
  };
  Path *first = nullptr;
  for (Path &other : paths_)
    if (other.state == Path::State::Ready && (!first || runsBefore(other, *first)))
      first = &other;
  if (!first)
    return false;
  path = std::exchange(*first, paths_.back());
  paths_.pop_back();
  horizon = UINT_MAX;
  for (const Path &other : paths_)
    if (other.state == Path::State::Ready && other.frame == path.frame)
      horizon = std::min(horizon, other.block->rank);
  return true;
}

/// The emulator's inner loop. It goes from block to block for as long as the lanes stay together and in
/// front.
inline void Warp::followBlocks(Path &path, unsigned horizon) {
  for (;;) {
    const BasicBlock &current = *path.block;
    for (const Op &op : current.ops) {
      op_ = &op;
      op.run(op, *this);
    }
    op_ = nullptr;
    if (meter)
      meter->countBasicBlock(index, current.cost);

    const Terminator &end = current.end;
    Mask taking = end.kind == Kind::Continue ? 0 : path.lanes;
    if (end.guard)
      taking &= trueLanes(lanes<bool>(end.guard)) ^ (end.guardNegated ? allLanes : 0);
    if (taking != 0 && taking != path.lanes) {
      if (meter && end.kind == Kind::Branch)
        meter->countDivergence();
      schedule({current.next(), path.frame, path.lanes & ~taking});
    }
    if (taking != 0 && (taking != path.lanes || end.kind != Kind::Branch))
      return leaveBlock({&current, path.frame, taking});

    path.block = taking == 0 ? current.next() : &path.frame->routine->blocks[end.targets[0]];
    if (path.block->rank <= current.rank && shouldYield())
      path.state = Path::State::Spinning;
    if (path.state == Path::State::Spinning || path.block->rank >= horizon)
      return schedule(path);
  }
}

void Warp::runPath(Path path, unsigned horizon) {
  enter(path);
  try {
    withBestSimd([&] { followBlocks(path, horizon); });
  } catch (const Error &) {
    rethrowWithPlace(*path.block);
  }
}

void Warp::leaveBlock(const Path &path) {
  const Terminator &end = path.block->end;
  switch (end.kind) {
  case Kind::Continue:
    return schedule({path.block->next(), path.frame, path.lanes});
  case Kind::Branch:
    return schedule({&path.frame->routine->blocks[end.targets[0]], path.frame, path.lanes});
  case Kind::BranchTable:
    return branchThroughTable(path);
  case Kind::Call:
    return end.callee ? call(path, *end.callee) : callIndirectly(path);
  case Kind::Return:
    return returnFrom(path);
  case Kind::Exit:
    live &= ~path.lanes;
    return;
  case Kind::Collective:
    return arriveAtCollective(path);
  case Kind::Barrier:
  case Kind::BarrierArrival:
    return schedule({path.block, path.frame, path.lanes, Path::State::AtBarrier});
  case Kind::ClusterWait:
    return schedule({path.block, path.frame, path.lanes, Path::State::AtClusterBarrier});
  }
}

void Warp::branchThroughTable(const Path &path) {
  const Terminator &end = path.block->end;
  const Lanes<uint32_t> &choices = lanes<uint32_t>(end.selector);
  bool diverges = false;
  forEachLane(path.lanes, [&](unsigned lane) {
    if (choices[lane] >= end.targets.size())
      throw Fault(Fault::Kind::InvalidCall, "an index lies outside its branch table", lane);
    const unsigned target = end.targets[choices[lane]];
    diverges |= target != end.targets[choices[firstLane(path.lanes)]];
    schedule({&path.frame->routine->blocks[target], path.frame, laneBit(lane)});
  });
  if (meter && diverges)
    meter->countDivergence();
}

void Warp::rethrowWithPlace(const BasicBlock &place) const {
  const ptx::Instruction &origin = *(op_ ? place.origins[op_ - place.ops.data()] : place.origins.back());
  const auto &files = frame_->routine->module->sourceFiles;
  const auto file = files.find(origin.source.file);
  const std::string line = origin.source.line != 0 && file != files.end()
                               ? fmt::format("{}:{}", file->second, origin.source.line)
                               : fmt::format("PTX line {}", origin.ptxLine);
  try {
    throw;
  } catch (const Fault &fault) {
    const ptx::Extent thread = coordinatesOf(index * warpSize + fault.lane, launch->block);
    throw Fault(fault.kind, fmt::format("{}, in block ({}), thread ({}), at {}", fault.what(),
                                        fmt::join(block->coordinates(), ","), fmt::join(thread, ","), line));
  } catch (const Error &error) {
    fail("{}, at {}", error.what(), line);
  }
}

} // namespace hone::emulator
