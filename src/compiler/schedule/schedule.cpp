#include "compiler/schedule/schedule.h"

#include <fmt/ranges.h>

using namespace llvm;

namespace hone::schedule {
namespace {

/// "merge_y4" is {"merge", 1, 4}.
struct Step {
  explicit Step(StringRef text) {
    StringRef rest;
    std::tie(verb, rest) = text.split('_');
    isOfBlocks = rest.consume_front("b");
    dimension = rest.empty() ? 0 : rest.front() - 'x';
    rest.substr(1).getAsInteger(10, count);
  }

  StringRef verb;
  unsigned dimension, count = 1;
  bool isOfBlocks;
};

/// Repeated steps multiply. No schedule that reaches the limit is legal.
void multiply(unsigned &digit, unsigned count) { digit = std::min(digit * count, 1U << 10); }

} // namespace

Schedule::Schedule(const Space &space, ArrayRef<StringRef> steps) {
  SmallVector<unsigned, axisCount> order;
  bool trims = false;
  for (const StringRef text : steps) {
    const Step step(text);
    AxisMap &thread = axes[step.dimension], &block = axes[firstGridAxis + step.dimension];
    if (step.verb == "trim")
      trims = true;
    else if (step.verb == "lanes")
      order.append({step.isOfBlocks ? firstGridAxis + step.dimension : step.dimension,
                    firstGridAxis + step.dimension});
    else
      multiply(step.verb == "merge"    ? thread.neighbours
               : step.verb == "stride" ? (step.isOfBlocks ? block : thread).strided
               : step.verb == "cut"    ? thread.near
               : step.verb == "coarse" ? block.neighbours
               : step.verb == "join"   ? block.threads
                                       : block.near,
               step.count);
  }
  for (const auto [axis, map] : enumerate(axes)) {
    map.extent = trims ? space.used[axis] : space.sizes[axis];
    if (axis < firstGridAxis)
      map.threads = divideCeil(map.extent, map.tile() * map.near);
    order.push_back(axis);
  }
  for (const unsigned axis : order)
    if (axes[axis].threads > 1 && !is_contained(threadOrder, axis))
      threadOrder.push_back(axis);
}

SmallVector<Factor> Schedule::factors() const {
  SmallVector<Factor> factors;
  for (const auto [axis, map] : enumerate(axes))
    for (const auto [step, count] : {std::pair{1U, map.neighbours}, std::pair{map.stride(), map.strided}})
      if (count > 1)
        factors.push_back({static_cast<unsigned>(axis), step, count});
  return factors;
}

uint64_t Schedule::members() const {
  uint64_t members = 1;
  for (const AxisMap &map : axes)
    members = SaturatingMultiply(members, uint64_t{map.neighbours} * map.strided);
  return members;
}

uint64_t Schedule::threads() const {
  uint64_t threads = 1;
  for (const AxisMap &map : axes)
    threads *= map.threads;
  return threads;
}

uint64_t Schedule::blocks() const {
  uint64_t blocks = 1;
  for (const AxisMap &map : axes)
    blocks = SaturatingMultiply(blocks, map.near * map.rest());
  return blocks;
}

Indices Schedule::firstOf(uint64_t thread) const {
  Indices first{};
  for (const unsigned axis : threadOrder) {
    first[axis] = thread % axes[axis].threads * axes[axis].neighbours;
    thread /= axes[axis].threads;
  }
  return first;
}

bool Schedule::keepsBlocks(const Space &space) const {
  return all_of(seq(firstGridAxis), [&](unsigned axis) {
    return axes[axis].tile() == space.sizes[axis] && axes[axis].near == 1 &&
           axes[firstGridAxis + axis].threads == 1;
  });
}

bool Schedule::keepsOrder(const Space &space) const {
  return space.sizes[1] * space.sizes[2] == 1 && members() == 1 &&
         all_of(drop_begin(axes), [](const AxisMap &map) { return map.threads * map.near == 1; });
}

bool Schedule::keepsWarps(const Space &space) const {
  const auto isExact = [&](unsigned axis) { return axes[axis].covered() == axes[axis].extent; };
  if (!all_of(seq(firstGridAxis), isExact))
    return false;
  // The lanes go through the block's axes in turn, until a warp is full.
  uint64_t lanes = 1;
  ArrayRef<unsigned> order = threadOrder;
  for (unsigned axis = 0; axis < firstGridAxis && lanes % warpSize != 0; ++axis) {
    const AxisMap &map = axes[axis];
    const uint64_t size = space.sizes[axis];
    if (map.neighbours > 1 || (map.threads > 1 && (order.empty() || order.consume_front() != axis)))
      return false;
    const bool isLast =
        all_of(seq(axis + 1, firstGridAxis), [&](unsigned later) { return axes[later].extent == 1; });
    if (map.threads != size &&
        !(lanes * map.threads % warpSize == 0 && (isLast || lanes * size % warpSize == 0)) &&
        !(isLast && map.threads == map.extent))
      return false;
    lanes *= map.threads;
  }
  return lanes % warpSize == 0 || order.empty();
}

std::string describe(ArrayRef<StringRef> steps) {
  std::vector<std::string> words;
  for (const StringRef text : steps) {
    const Step step(text);
    const char *pattern =
        step.verb == "merge"                       ? "a thread does {0} neighbouring threads along {1}"
        : step.verb == "stride" && step.isOfBlocks ? "a thread works for {0} blocks, a group apart along {1}"
        : step.verb == "stride" ? "a thread does {0} threads of its block, evenly apart along {1}"
        : step.verb == "coarse" ? "a thread works for {0} blocks along {1}"
        : step.verb == "join"   ? "{0} blocks along {1} run as one"
        : step.verb == "cut"    ? "a block is cut in {0} along {1}"
        : step.verb == "order"  ? "blocks start in groups of {0} along {1}"
        : step.verb == "trim"   ? "threads past the bounds test do not start"
        : step.isOfBlocks       ? "the lanes run along the grid's {1}"
                                : "the lanes run along {1}";
    words.push_back(fmt::format(fmt::runtime(pattern), step.count, "xyz"[step.dimension]));
  }
  return fmt::to_string(fmt::join(words, ", "));
}

} // namespace hone::schedule
