#include "runtime/graphs.h"

#include "support/log.h"

#include <cstring>

namespace hone::runtime {

std::vector<CUgraphNode> GraphSpecializer::nodesOf(CUgraph graph, CUgraphNodeType type) const {
  size_t count = 0;
  checkDriver(calls_.graphGetNodes(graph, nullptr, &count), "cuGraphGetNodes");
  std::vector<CUgraphNode> nodes(count);
  if (count != 0)
    checkDriver(calls_.graphGetNodes(graph, nodes.data(), &count), "cuGraphGetNodes");
  std::erase_if(nodes, [&](CUgraphNode node) {
    CUgraphNodeType own{};
    return calls_.nodeGetType(node, &own) != CUDA_SUCCESS || own != type;
  });
  return nodes;
}

/// Zeros if the device does not know it.
CUlaunchAttributeValue GraphSpecializer::attributeOf(CUgraphNode node, CUlaunchAttributeID id) const {
  CUlaunchAttributeValue value{};
  calls_.kernelNodeGetAttribute(node, id, &value);
  return value;
}

bool GraphSpecializer::specializeNode(CUgraphNode node, const LookUp &lookUp, const Replace &replace) {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  if (calls_.kernelNodeGetParams(node, &parameters) != CUDA_SUCCESS || parameters.extra ||
      (!parameters.func && calls_.kernelGetFunction(&parameters.func, parameters.kern) != CUDA_SUCCESS))
    return false;
  KernelVariants *kernel = lookUp(parameters.func);
  if (!kernel)
    return false;
  if (attributeOf(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
          .deviceUpdatableKernelNode.deviceUpdatable) {
    log("{}: runs generic in a graph: the device may change its arguments", kernel->name());
    return false;
  }
  if (!stream_)
    stream_ = context_.pacer.createStream();
  if (!stream_)
    return false;

  HoneLaunch launch{.arguments = parameters.kernelParams,
                    .config = {{parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ},
                               {parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ},
                               parameters.sharedMemBytes,
                               stream_,
                               nullptr,
                               0},
                    .cooperative = attributeOf(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative != 0};
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  if (kernel->generic().deviceArch() >= 90)
    if (const auto [x, y, z] = attributeOf(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim; x != 0) {
      cluster.val.clusterDim = {x, y, z};
      launch.config.attrs = &cluster;
      launch.config.numAttrs = 1;
    }
  const Dispatch dispatch = kernel->choose(launch, 1, /*isInGraph=*/true).dispatch;
  if (dispatch.kernelCount == 0)
    return false;

  std::vector<void *> arguments = kernel->generic().argumentsOf(dispatch, launch);
  const auto &[function, grid, block, sharedBytes] = dispatch.kernels.front();
  parameters = {function,         grid.x,  grid.y,  grid.z,
                block.x,          block.y, block.z, static_cast<unsigned>(sharedBytes),
                arguments.data(), nullptr, nullptr, nullptr};
  const CUresult status = replace(node, &parameters);
  if (status != CUDA_SUCCESS)
    log("{}: runs generic in a graph: CUDA has refused its variant with error {}", kernel->name(),
        static_cast<int>(status));
  return status == CUDA_SUCCESS;
}

/// Returns whether it has replaced any.
bool GraphSpecializer::specializeNodes(CUgraph graph, const LookUp &lookUp, const Replace &replace) {
  bool hasReplaced = false;
  for (CUgraphNode node : nodesOf(graph, CU_GRAPH_NODE_TYPE_KERNEL))
    hasReplaced |= specializeNode(node, lookUp, replace);
  return hasReplaced;
}

/// An executable's nodes are named by those of the graph that it was made from, which may be gone, and those
/// of child graphs have no such names.
void GraphSpecializer::updateFromCopy(CUgraphExec executable, CUgraph graph, const LookUp &lookUp) {
  CUgraph clone = nullptr;
  checkDriver(calls_.graphClone(&clone, graph), "a graph's kernels run generic: cuGraphClone");
  const std::unique_ptr<CUgraph_st, PFN_cuGraphDestroy_v10000> owner(clone, calls_.graphDestroy);
  bool hasReplaced = false;
  for (std::vector<CUgraph> left{clone}; !left.empty();) {
    CUgraph next = left.back();
    left.pop_back();
    hasReplaced |= specializeNodes(next, lookUp, calls_.kernelNodeSetParams.function);
    for (CUgraphNode child : nodesOf(next, CU_GRAPH_NODE_TYPE_GRAPH))
      checkDriver(calls_.childNodeGetGraph(child, &left.emplace_back()), "cuGraphChildGraphNodeGetGraph");
  }
  if (CUgraphExecUpdateResultInfo result{}; hasReplaced)
    checkDriver(calls_.execUpdate(executable, clone, &result),
                "a graph's kernels run generic: cuGraphExecUpdate");
}

void GraphSpecializer::specialize(CUgraphExec executable, CUgraph graph, bool isUpdate,
                                  const LookUp &lookUp) {
  // A program that updates a graph for each launch of it must not lose on the host what it gains on the
  // device.
  constexpr int partForUpdates = 100;
  constexpr auto allowance = std::chrono::milliseconds(200);
  const RelaxedCapture relaxed(context_.driver);
  const SteadyClock::time_point now = SteadyClock::now();
  cuuint64_t flags = 0;
  const char *refusal = !context_.features.has(Feature::Graphs)
                            ? "the self-test has switched their variants off; see hone doctor"
                        : calls_.execGetFlags(executable, &flags) != CUDA_SUCCESS ||
                                (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
                            ? "the device may launch it"
                        : isUpdate && spentOnUpdates_ > allowance + (now - start_) / partForUpdates
                            ? "it is updated too often"
                            : nullptr;
  if (refusal) {
    if (!std::exchange(hasExplained_, true))
      log("a graph's kernels run generic: {}", refusal);
  } else if (isUpdate || !nodesOf(graph, CU_GRAPH_NODE_TYPE_GRAPH).empty()) {
    updateFromCopy(executable, graph, lookUp);
    spentOnUpdates_ += SteadyClock::now() - now;
  } else {
    specializeNodes(graph, lookUp, [&](CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters) {
      return calls_.execKernelNodeSetParams(executable, node, parameters);
    });
  }
}

} // namespace hone::runtime
