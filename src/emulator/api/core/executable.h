#pragma once

#include "emulator/api/core/context.h"

namespace hone::emulator {

/// A cudaGraphExec_t points to one. It runs a copy of a graph, whose nodes the program names by their
/// originals.
class Executable {
public:
  /// Throws an ApiError, after saying why in `parameters`.
  Executable(Graph &graph, cudaGraphInstantiateParams &parameters);

  static Handles<Executable, cudaErrorInvalidValue> &all();

  /// May let go of the lock.
  void launch(Stream &stream);

  Node &copyOf(const Node &original) const;
  /// Throws an ApiError if an executable does not allow the change.
  void setWork(const Node &original, Work work);
  /// Takes the work of all nodes from a graph of the same shape, or changes nothing.
  cudaGraphExecUpdateResultInfo update(const Graph &source);

  const unsigned long long flags;

private:
  Operations prepareMemory(Context &context, Operations predecessors) const;

  std::shared_ptr<Graph> graph_;
  OperationPtr lastLaunch_;
};

} // namespace hone::emulator
