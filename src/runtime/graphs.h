#pragma once

#include "runtime/variants/kernel_variants.h"

namespace hone::runtime {

/// Puts variants into executable graphs. The program's own graphs keep their generic kernels, so it reads
/// what it has written, and a node that it changes later is generic again.
class GraphSpecializer {
public:
  /// Null if the kernel has no variants in this context.
  using LookUp = std::function<KernelVariants *(CUfunction)>;

  GraphSpecializer(const HoneProgram &program, DeviceContext &context)
      : calls_(DriverApi(program)), context_(context) {}

  /// The executable has just been given the graph's work, by an update or by being made from it.
  void specialize(CUgraphExec executable, CUgraph graph, bool isUpdate, const LookUp &lookUp);

private:
  using SteadyClock = std::chrono::steady_clock;
  using Replace = std::function<CUresult(CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)>;

  std::vector<CUgraphNode> nodesOf(CUgraph graph, CUgraphNodeType type) const;
  CUlaunchAttributeValue attributeOf(CUgraphNode node, CUlaunchAttributeID id) const;
  bool specializeNode(CUgraphNode node, const LookUp &lookUp, const Replace &replace);
  bool specializeNodes(CUgraph graph, const LookUp &lookUp, const Replace &replace);
  void updateFromCopy(CUgraphExec executable, CUgraph graph, const LookUp &lookUp);

  const gpu::GraphCalls calls_;
  DeviceContext &context_;
  /// Where forms are checked.
  CUstream stream_ = nullptr;
  const SteadyClock::time_point start_ = SteadyClock::now();
  SteadyClock::duration spentOnUpdates_{};
  bool hasExplained_ = false;
};

} // namespace hone::runtime
