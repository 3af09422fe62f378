#include "emulator/machine/warp.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/simd.h"

#include <fmt/ranges.h>

namespace hone::emulator {

using Kind = Terminator::Kind;

void Warp::start(ThreadBlock &owner, unsigned warpIndex) {
  block = &owner;
  launch = &owner.launch();
  meter = owner.meter();
  observer = owner.cluster().observer();
  index = warpIndex;
  assert(uint64_t{index} * warpSize < volumeOf(launch->block));
  const uint64_t threads = volumeOf(launch->block) - uint64_t{index} * warpSize;
  live = threads >= warpSize ? allLanes : laneBit(threads) - 1;
  state_ = State::Runnable;
  clusterArrivals = lastError = {};
  collectives.start();
  spinning.start();
  paths_.clear();
  const Routine &entry = *launch->kernel.entry;
  paths_.add({entry.blocks.data(), &stack.start(entry, live), live});
}

Warp::State Warp::run() {
  assert(state_ == State::Runnable);
  op_ = nullptr;
  spinning.startTurn();
  paths_.wakeSpinning();
  try {
    if (paths_.anyIs(Path::State::AtClusterBarrier))
      passClusterBarrier();
    for (;;) {
      withBestSimd([&] { runReadyPaths(); });
      assert(paths_.lanes() == live);
      if (paths_.all().size() == 1 && paths_.all().front().state == Path::State::AtBarrier)
        return state_ = State::AtBarrier;
      if (paths_.anyIs(Path::State::Spinning) || paths_.anyIs(Path::State::AtClusterBarrier))
        return state_ = State::Runnable;
      if (!releaseCollectives(true))
        return state_ = live == 0 ? State::Finished : State::AtBarrier;
    }
  } catch (const Error &) {
    rethrowWithLine();
  }
}

inline void Warp::enter(const Path &path) {
  assert(path.lanes != 0 && (path.lanes & ~(live & path.frame->lanes)) == 0);
  stack.enter(*path.frame);
  registerTop_ = path.frame->registerTop;
  active = converged = path.lanes;
}

/// At a branch that only some lanes take. `path` goes on with the side that comes first.
inline void Warp::diverge(Path &path, Mask taking, unsigned &horizon) {
  if (meter)
    meter->countDivergence();
  Path other{path.block->end.target, path.frame, taking};
  path = {path.block->next(), path.frame, path.lanes & ~taking};
  if (other.block->rank < path.block->rank)
    std::swap(path, other);
  paths_.add(other);
  horizon = std::min(horizon, other.block->rank);
  active = converged = path.lanes;
}

inline void Warp::publish(const Terminator &end, Mask mask) {
  if (end.wideValue)
    collectives.publish(lanes<uint64_t>(end.value), mask);
  else if (end.value)
    collectives.publish(lanes<uint32_t>(end.value), mask);
}

inline void Warp::runCompletion(const Terminator &end) {
  if (end.observation.run && end.kind != Kind::Barrier && end.kind != Kind::BarrierArrival)
    end.observation.run(end.observation, *this);
  if (end.completion.run)
    end.completion.run(end.completion, *this);
}

inline bool Warp::releaseCollectives(bool evenIncomplete) {
  if (!collectives.anyLaneWaits() || !collectives.release(live, evenIncomplete))
    return false;
  release(Path::State::AtCollective, collectives.participants);
  return true;
}

/// The emulator's inner loop. It goes from block to block for as long as the path is in front.
inline void Warp::followBlocks(Path &path, unsigned horizon) {
  for (;;) {
    const BasicBlock &current = *path.block;
    block_ = &current;
    if (meter)
      meter->countBasicBlock(index, current.number, current.cost);
    for (const Op &op : current.ops) {
      op_ = &op;
      op.run(op, *this);
    }
    op_ = nullptr;
    assert(active == path.lanes && converged == path.lanes);

    const Terminator &end = current.end;
    Mask taking = end.kind == Kind::Continue ? 0 : path.lanes;
    if (end.guard)
      taking &= trueLanes(lanes<bool>(end.guard)) ^ (end.guardNegated ? allLanes : 0);
    if (taking == 0) {
      path.block = current.next();
    } else if (end.kind == Kind::Branch && taking == path.lanes) {
      path.block = end.target;
    } else if (end.kind == Kind::Branch) {
      diverge(path, taking, horizon);
    } else if (end.kind == Kind::Collective && taking == live) {
      publish(end, collectives.participants = live);
      runCompletion(end);
      path.block = current.next();
    } else if (end.kind == Kind::Barrier && taking == path.lanes) {
      return paths_.add({&current, path.frame, taking, Path::State::AtBarrier});
    } else {
      paths_.add({current.next(), path.frame, path.lanes & ~taking});
      return leaveBlock({&current, path.frame, taking});
    }
    if (path.block->rank <= current.rank && spinning.shouldYield(paths_))
      return paths_.add({path.block, path.frame, path.lanes, Path::State::Spinning});
    if (path.block->rank >= horizon) {
      if (!paths_.rejoin(path, horizon))
        return paths_.add(path);
      active = converged = path.lanes;
    }
  }
}

inline void Warp::runReadyPaths() {
  for (;;) {
    releaseCollectives(false);
    Path path{};
    unsigned horizon = 0;
    if (!paths_.takeReady(path, horizon))
      return;
    enter(path);
    followBlocks(path, horizon);
  }
}

void Warp::leaveBlock(const Path &path) {
  const Terminator &end = path.block->end;
  const auto wait = [&](Path::State state) { paths_.add({path.block, path.frame, path.lanes, state}); };
  switch (end.kind) {
  case Kind::Continue:
    return paths_.add(path.next());
  case Kind::Branch:
    return paths_.add({end.target, path.frame, path.lanes});
  case Kind::BranchTable:
    return branchThroughTable(path);
  case Kind::Call:
    return end.callee ? call(path, *end.callee) : callIndirectly(path);
  case Kind::Return:
    stack.returnFrom(*path.frame, path.lanes);
    return paths_.add({path.frame->callSite->next(), path.frame->caller, path.lanes});
  case Kind::Exit:
    live &= ~path.lanes;
    return;
  case Kind::Collective:
    publish(end, path.lanes);
    collectives.arrive(path.lanes, lanes<Mask>(end.selector));
    return wait(Path::State::AtCollective);
  case Kind::Barrier:
  case Kind::BarrierArrival:
    return wait(Path::State::AtBarrier);
  case Kind::ClusterWait:
    return wait(Path::State::AtClusterBarrier);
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
    paths_.add({&path.frame->routine->blocks[target], path.frame, laneBit(lane)});
  });
  if (meter && diverges)
    meter->countDivergence();
}

void Warp::call(const Path &path, const Routine &callee) {
  paths_.add({callee.blocks.data(), &stack.call(*path.frame, *path.block, callee, path.lanes), path.lanes});
}

void Warp::callIndirectly(const Path &path) {
  if (meter)
    meter->countIndirectCall();
  const Lanes<uint64_t> &addresses = lanes<uint64_t>(path.block->end.selector);
  for (Mask remaining = path.lanes; remaining != 0;) {
    const uint64_t address = addresses[firstLane(remaining)];
    const auto callee = launch->kernel.routines.find(address);
    if (callee == launch->kernel.routines.end() || callee->second->isKernel)
      throw Fault(Fault::Kind::InvalidCall,
                  fmt::format("a call to {:#x}, which is no function of this module", address),
                  firstLane(remaining));
    const Mask callers = lanesWhere(remaining, [&](unsigned lane) { return addresses[lane] == address; });
    call({path.block, path.frame, callers}, *callee->second);
    remaining &= ~callers;
  }
}

/// Completes the terminators of those of `lanes` that wait in that way.
void Warp::release(Path::State waiting, Mask lanes) {
  paths_.release(waiting, lanes, [this](const Path &path) {
    enter(path);
    block_ = path.block;
    runCompletion(path.block->end);
  });
}

Warp::BarrierRequest Warp::barrierRequest() {
  assert(state_ == State::AtBarrier);
  BarrierRequest request;
  for (const Path &path : paths_.all()) {
    assert(path.state == Path::State::AtBarrier);
    enter(path);
    const Terminator &end = path.block->end;
    request.barrier = read<uint32_t>(end.selector, firstLane(active));
    request.threadCount = end.threadCount ? read<uint32_t>(end.threadCount, firstLane(active)) : 0;
    request.waits = end.kind == Kind::Barrier;
    if (end.observation.run)
      end.observation.run(end.observation, *this);
    if (end.value) {
      request.votes += std::popcount(active);
      request.trueVotes += std::popcount(active & trueLanes(lanes<bool>(end.value)));
    }
  }
  return request;
}

void Warp::leaveBarrier() {
  assert(state_ == State::AtBarrier);
  if (paths_.all().size() == 1 && !paths_.all().front().block->end.completion.run)
    paths_.advanceOnlyPath();
  else
    release(Path::State::AtBarrier, allLanes);
  state_ = State::Runnable;
}

void Warp::passClusterBarrier() {
  Mask passing = 0;
  for (const Path &path : paths_.all())
    if (path.state == Path::State::AtClusterBarrier &&
        block->cluster().allHaveArrived(clusterArrivals[firstLane(path.lanes)]))
      passing |= path.lanes;
  if (passing != 0)
    release(Path::State::AtClusterBarrier, passing);
}

std::string Warp::describeThread(unsigned lane) const {
  return fmt::format("block ({}), thread ({})", fmt::join(block->coordinates(), ","),
                     fmt::join(coordinatesOf(index * warpSize + lane, launch->block), ","));
}

std::string Warp::describeWait() const {
  const std::span<const Path> paths = paths_.all();
  assert(!paths.empty());
  const auto spinner = std::ranges::find(paths, Path::State::Spinning, &Path::state);
  const Path &path = spinner != paths.end() ? *spinner : paths.front();
  return fmt::format("{} {} at {}", describeThread(firstLane(path.lanes)),
                     spinner != paths.end() ? "spins" : "waits",
                     path.frame->routine->describeLine(path.block->origins.back()));
}

void Warp::rethrowWithLine() const {
  const std::vector<unsigned> &origins = block_->origins;
  assert(origins.size() == block_->ops.size() + 1);
  const std::string line =
      stack.routine().describeLine(op_ ? origins[op_ - block_->ops.data()] : origins.back());
  try {
    throw;
  } catch (const Fault &fault) {
    throw Fault(fault.kind, fmt::format("{}, in {}, at {}", fault.what(), describeThread(fault.lane), line));
  } catch (const Error &error) {
    fail("{}, at {}", error.what(), line);
  }
}

} // namespace hone::emulator
