// Bourdoncle's weak topological order: sort the strongly connected components, then take each one's head away
// and order the rest of it in the same way. There is no recursion, as generated code may have very many
// blocks.

#include "ptx/loop_nest.h"

#include <algorithm>

namespace hone::ptx {
namespace {

using Graph = std::vector<std::vector<unsigned>>;
/// Its head, through which the search entered it, comes first.
using Component = std::vector<unsigned>;

/// Tarjan's algorithm.
class ComponentFinder {
public:
  explicit ComponentFinder(const Graph &graph)
      : graph_(graph), number_(graph.size(), unvisited), low_(graph.size()) {}

  /// Appends the components that `root` reaches among unvisited blocks, each after those that it leads to.
  void search(unsigned root, std::vector<Component> &found) {
    if (number_[root] == unvisited)
      open(root);
    while (!trail_.empty()) {
      auto &[block, edge] = trail_.back();
      if (edge == graph_[block].size()) {
        close(found);
      } else if (const unsigned next = graph_[block][edge++]; number_[next] == unvisited) {
        open(next);
      } else {
        low_[block] = std::min(low_[block], number_[next]);
      }
    }
  }

  void forget(unsigned block) { number_[block] = unvisited; }

private:
  static constexpr unsigned unvisited = 0, finished = UINT_MAX;

  void open(unsigned block) {
    stack_.push_back(block);
    number_[block] = low_[block] = stack_.size();
    trail_.emplace_back(block, 0);
  }

  void close(std::vector<Component> &found) {
    const unsigned block = trail_.back().first;
    trail_.pop_back();
    if (low_[block] < number_[block]) {
      low_[trail_.back().first] = std::min(low_[trail_.back().first], low_[block]);
      return;
    }
    const auto head = stack_.begin() + number_[block] - 1;
    for (const unsigned member : found.emplace_back(head, stack_.end()))
      number_[member] = finished;
    stack_.erase(head, stack_.end());
  }

  const Graph &graph_;
  std::vector<unsigned> number_, low_, stack_;
  /// The blocks being searched, each with its next edge.
  std::vector<std::pair<unsigned, size_t>> trail_;
};

} // namespace

LoopNest::LoopNest(const Graph &successors)
    : innermost_(successors.size(), none), outer_(successors.size(), none) {
  ComponentFinder finder(successors);
  std::vector<Component> pending;
  finder.search(0, pending);
  while (!pending.empty()) {
    const Component component = std::move(pending.back());
    pending.pop_back();
    const unsigned head = component.front();
    order_.push_back(head);
    if (component.size() == 1 && std::ranges::count(successors[head], head) == 0)
      continue;
    outer_[head] = innermost_[head];
    for (const unsigned block : component) {
      innermost_[block] = head;
      if (block != head)
        finder.forget(block);
    }
    for (const unsigned next : successors[head])
      finder.search(next, pending);
  }
}

bool LoopNest::contains(unsigned loop, unsigned block) const {
  unsigned around = loopOf(block);
  while (around != none && around != loop)
    around = outerLoop(around);
  return around == loop;
}

} // namespace hone::ptx
