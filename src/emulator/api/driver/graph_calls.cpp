// The driver's calls for graphs.

#include "emulator/api/driver/driver_call.h"

namespace hone::emulator {
namespace {

// The runtime's form of each kind of node's parameters.

cudaKernelNodeParams forRuntime(const auto &given)
  requires requires { given.kern; }
{
  return {given.func ? static_cast<void *>(given.func) : given.kern,
          {given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.kernelParams,
          given.extra};
}

cudaMemcpy3DParms forRuntime(const CUDA_MEMCPY3D &given) { return copyOf(given).parameters; }

cudaMemsetParams forRuntime(const CUDA_MEMSET_NODE_PARAMS &given) { return Converted{given}; }

cudaGraphNodeParams forRuntime(const CUgraphNodeParams &given) {
  cudaGraphNodeParams parameters = Converted{given};
  if (given.type == CU_GRAPH_NODE_TYPE_KERNEL)
    parameters.kernel = std::bit_cast<cudaKernelNodeParamsV2>(forRuntime(given.kernel));
  else if (given.type == CU_GRAPH_NODE_TYPE_MEMCPY)
    parameters.memcpy = {.copyParams = forRuntime(given.memcpy.copyParams)};
  return parameters;
}

CUresult withParameters(const auto *given, const auto &call) {
  return driverCall([&](Context &) {
    auto parameters = forRuntime(output(given));
    callRuntime([&] { return call(&parameters); });
  });
}

// Some of these calls end with a context, which the node's memory implies.

template <auto Add, class Given, class... Rest>
CUresult addNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                 Given *given, Rest...) {
  return withParameters(given,
                        [&](auto *parameters) { return Add(node, graph, dependencies, count, parameters); });
}

template <auto Set, class Given> CUresult setNode(CUgraphNode node, Given *given) {
  return withParameters(given, [&](auto *parameters) { return Set(node, parameters); });
}

template <auto Set, class Given, class... Rest>
CUresult setNodeIn(CUgraphExec executable, CUgraphNode node, Given *given, Rest...) {
  return withParameters(given, [&](auto *parameters) { return Set(executable, node, parameters); });
}

CUresult addAnyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                    const CUgraphEdgeData *data, size_t count, CUgraphNodeParams *given) {
  return withParameters(given, [&](cudaGraphNodeParams *parameters) {
    const cudaError_t status =
        cudaGraphAddNode(node, graph, dependencies, Converted{data}, count, parameters);
    if (given->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
      given->alloc.dptr = Converted{parameters->alloc.dptr};
    else if (given->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
      given->conditional.phGraph_out = parameters->conditional.phGraph_out;
    return status;
  });
}

CUresult getKernelNode(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters) {
  return driverCall([&](Context &) {
    cudaKernelNodeParams launch{};
    CUfunction function = nullptr;
    callRuntime([&] { return cudaGraphKernelNodeGetParams(node, &launch); });
    callRuntime([&] { return cudaGetFuncBySymbol(&function, launch.func); });
    const auto &[handle, grid, block, sharedBytes, arguments, extra] = launch;
    output(parameters) = {function, grid.x,      grid.y,    grid.z, block.x, block.y,
                          block.z,  sharedBytes, arguments, extra,  nullptr, nullptr};
  });
}

CUresult createCondition(CUgraphConditionalHandle *handle, CUgraph graph, CUcontext, unsigned value,
                         unsigned flags) {
  return viaRuntime([&] { return cudaGraphConditionalHandleCreate(Converted{handle}, graph, value, flags); });
}

} // namespace

EntryPoints graphEntryPoints() {
  // Launches gained a kernel handle in the first, and lists of edges their data in the second.
  constexpr unsigned withKernels = 12000, withEdgeData = 12030;
  return {
      SAME_CALL(cuGraphCreate, cudaGraphCreate),
      SAME_CALL(cuGraphDestroy, cudaGraphDestroy),
      SAME_CALL(cuGraphClone, cudaGraphClone),
      SAME_CALL(cuGraphGetNodes, cudaGraphGetNodes),
      SAME_CALL(cuGraphGetRootNodes, cudaGraphGetRootNodes),
      SAME_CALL(cuGraphGetEdges, cudaGraphGetEdges, withEdgeData),
      SAME_CALL(cuGraphAddDependencies, cudaGraphAddDependencies, withEdgeData),
      SAME_CALL(cuGraphRemoveDependencies, cudaGraphRemoveDependencies, withEdgeData),
      SAME_CALL(cuGraphNodeGetDependencies, cudaGraphNodeGetDependencies, withEdgeData),
      SAME_CALL(cuGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes, withEdgeData),
      SAME_CALL(cuGraphNodeGetType, cudaGraphNodeGetType),
      SAME_CALL(cuGraphNodeFindInClone, cudaGraphNodeFindInClone),
      SAME_CALL(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled),
      SAME_CALL(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled),
      SAME_CALL(cuGraphDestroyNode, cudaGraphDestroyNode),
      SAME_CALL(cuGraphAddEmptyNode, cudaGraphAddEmptyNode),
      SAME_CALL(cuGraphKernelNodeGetAttribute, cudaGraphKernelNodeGetAttribute),
      SAME_CALL(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute),
      SAME_CALL(cuGraphKernelNodeCopyAttributes, cudaGraphKernelNodeCopyAttributes),
      SAME_CALL(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams),
      SAME_CALL(cuGraphAddHostNode, cudaGraphAddHostNode),
      SAME_CALL(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams),
      SAME_CALL(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams),
      SAME_CALL(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams),
      SAME_CALL(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode),
      SAME_CALL(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph),
      SAME_CALL(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams),
      SAME_CALL(cuGraphAddEventRecordNode, cudaGraphAddEventRecordNode),
      SAME_CALL(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent),
      SAME_CALL(cuGraphEventRecordNodeSetEvent, cudaGraphEventRecordNodeSetEvent),
      SAME_CALL(cuGraphExecEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent),
      SAME_CALL(cuGraphAddEventWaitNode, cudaGraphAddEventWaitNode),
      SAME_CALL(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent),
      SAME_CALL(cuGraphEventWaitNodeSetEvent, cudaGraphEventWaitNodeSetEvent),
      SAME_CALL(cuGraphExecEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent),
      SAME_CALL(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode),
      SAME_CALL(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams),
      SAME_CALL(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode),
      SAME_CALL(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams),
      SAME_CALL(cuGraphRetainUserObject, cudaGraphRetainUserObject),
      SAME_CALL(cuGraphReleaseUserObject, cudaGraphReleaseUserObject),
      SAME_CALL(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags),
      SAME_CALL(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams),
      SAME_CALL(cuGraphExecUpdate, cudaGraphExecUpdate, withKernels),
      SAME_CALL(cuGraphExecGetFlags, cudaGraphExecGetFlags),
      SAME_CALL(cuGraphUpload, cudaGraphUpload),
      SAME_CALL(cuGraphLaunch, cudaGraphLaunch),
      SAME_CALL(cuGraphExecDestroy, cudaGraphExecDestroy),
      SAME_CALL(cuGraphDebugDotPrint, cudaGraphDebugDotPrint),
      SAME_CALL(cuUserObjectCreate, cudaUserObjectCreate),
      SAME_CALL(cuUserObjectRetain, cudaUserObjectRetain),
      SAME_CALL(cuUserObjectRelease, cudaUserObjectRelease),
      SAME_CALL(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute),
      SAME_CALL(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute),
      SAME_CALL(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim),
      DRIVER_CALL(cuGraphAddNode, addAnyNode, withEdgeData),
      DRIVER_CALL(cuGraphNodeSetParams, setNode<cudaGraphNodeSetParams>),
      DRIVER_CALL(cuGraphExecNodeSetParams, setNodeIn<cudaGraphExecNodeSetParams>),
      DRIVER_CALL(cuGraphAddKernelNode, addNode<cudaGraphAddKernelNode>, withKernels),
      DRIVER_CALL(cuGraphKernelNodeGetParams, getKernelNode, withKernels),
      DRIVER_CALL(cuGraphKernelNodeSetParams, setNode<cudaGraphKernelNodeSetParams>, withKernels),
      DRIVER_CALL(cuGraphExecKernelNodeSetParams, setNodeIn<cudaGraphExecKernelNodeSetParams>, withKernels),
      DRIVER_CALL(cuGraphAddMemcpyNode, addNode<cudaGraphAddMemcpyNode>),
      DRIVER_CALL(cuGraphMemcpyNodeSetParams, setNode<cudaGraphMemcpyNodeSetParams>),
      DRIVER_CALL(cuGraphExecMemcpyNodeSetParams, setNodeIn<cudaGraphExecMemcpyNodeSetParams>),
      DRIVER_CALL(cuGraphAddMemsetNode, addNode<cudaGraphAddMemsetNode>),
      DRIVER_CALL(cuGraphMemsetNodeSetParams, setNode<cudaGraphMemsetNodeSetParams>),
      DRIVER_CALL(cuGraphExecMemsetNodeSetParams, setNodeIn<cudaGraphExecMemsetNodeSetParams>),
      DRIVER_CALL(cuGraphConditionalHandleCreate, createCondition)};
}

} // namespace hone::emulator
