// The runtime's calls that add nodes to graphs, and get or set their work, also in executables. For each kind
// of parameters there is one function that makes a Maker, which the three ways to use it share.

#include "emulator/api/core/call.h"
#include "emulator/api/core/copying.h"
#include "emulator/api/core/executable.h"
#include "emulator/api/core/graph_memory.h"
#include "emulator/api/core/launching.h"
#include "emulator/api/core/registry.h"

using namespace hone::emulator;

namespace {

/// Checks the program's parameters, and makes work of them. `old` is what it replaces, or null.
using Maker = std::function<Work(Context &context, const Work *old)>;

/// Where a new node goes.
struct Insertion {
  cudaGraphNode_t *node;
  cudaGraph_t graph;
  const cudaGraphNode_t *dependencies;
  size_t count;
  const cudaGraphEdgeData *data = nullptr;
};

template <class Kind> Kind &workOf(cudaGraphNode_t node) {
  Work &work = Node::at(node).work;
  // As on a GPU, where a library's kernels belong to a runtime of its own.
  require(!std::is_same_v<Kind, KernelWork> || !std::holds_alternative<RoutineWork>(work),
          cudaErrorInvalidDeviceFunction);
  return output(std::get_if<Kind>(&work));
}

template <class Kind> cudaError_t withWork(cudaGraphNode_t node, const auto &action) {
  return runtimeCall([&](Context &) { action(workOf<Kind>(node)); });
}

/// `finish` gets the new node.
cudaError_t add(const Insertion &insertion, const Maker &make,
                const std::function<void(Node &)> &finish = nullptr) {
  return runtimeCall([&](Context &context) {
    require(insertion.node != nullptr);
    Graph &graph = Graph::at(insertion.graph);
    Edges edges = graph.edgesFrom(insertion.dependencies, insertion.data, insertion.count);
    Work work = make(context, nullptr);
    require(graph.accepts(work), cudaErrorNotSupported);
    if (const auto *release = std::get_if<FreeWork>(&work))
      release->allocation->noteFreeNodeIn(graph);
    Node &node = graph.add(std::move(work), std::move(edges));
    *insertion.node = node.as<cudaGraphNode_t>();
    if (finish)
      finish(node);
  });
}

cudaError_t set(cudaGraphNode_t handle, const Maker &make) {
  return runtimeCall([&](Context &context) {
    Node &node = Node::at(handle);
    Work work = make(context, &node.work);
    require(work.index() == node.work.index() && node.graph.accepts(work));
    require(std::ranges::none_of(graphsOf(node.work), &Graph::isBeingCaptured), cudaErrorIllegalState);
    node.work = std::move(work);
    for (const auto &child : graphsOf(node.work))
      child->parent = &node.graph;
  });
}

cudaError_t set(cudaGraphExec_t handle, cudaGraphNode_t node, const Maker &make) {
  return runtimeCall([&](Context &context) {
    Executable &executable = Executable::all().at(handle);
    const Node &original = Node::at(node);
    executable.setWork(original, make(context, &executable.copyOf(original).work));
  });
}

/// The two versions of these parameters have the same members.
template <class Parameters> Maker kernel(const Parameters *given) {
  return [=](Context &context, const Work *old) {
    const auto &[handle, grid, block, sharedBytes, pointers, extra] = output(given);
    // A node's attributes outlast its parameters.
    std::vector<cudaLaunchAttribute> attributes;
    const auto *before = std::get_if<KernelWork>(old);
    for (const auto &[id, value] : before ? before->attributes : LaunchAttributes())
      attributes.push_back({.id = id, .val = value});
    return launchOf(Registry::instance().function(context, handle), handle,
                    {.grid = grid,
                     .block = block,
                     .dynamicSharedBytes = sharedBytes,
                     .cooperative = before && before->request.cooperative},
                    {pointers, extra}, attributes);
  };
}

Maker copy(const cudaMemcpy3DParms *given) {
  return [=](Context &, const Work *) { return copyOf(output(given)); };
}

Maker copy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
  return [=](Context &, const Work *) { return copyOf(to, from, size, kind); };
}

Maker toSymbol(const void *symbol, const void *from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return
      [=](Context &context, const Work *) { return copyToSymbol(context, symbol, from, size, offset, kind); };
}

Maker fromSymbol(void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return
      [=](Context &context, const Work *) { return copyFromSymbol(context, to, symbol, size, offset, kind); };
}

template <class Parameters> Maker fill(const Parameters *given) {
  return [=](Context &, const Work *) { return fillOf(std::bit_cast<cudaMemsetParams>(output(given))); };
}

template <class Parameters> Maker host(const Parameters *given) {
  return [=](Context &, const Work *) {
    require(given && given->fn);
    return cudaHostNodeParams{given->fn, given->userData};
  };
}

Maker childGraph(cudaGraph_t handle) {
  return [=](Context &, const Work *) {
    const Graph &graph = Graph::at(handle);
    require(!graph.hasMemoryNodes() && !graph.hasConditionalNodes(), cudaErrorNotSupported);
    return ChildGraphWork{graph.clone()};
  };
}

template <class Kind> Maker event(cudaEvent_t handle) {
  return [=](Context &, const Work *) {
    require(objects().events.find(handle) != nullptr);
    return Kind{handle};
  };
}

Maker empty() {
  return [](Context &, const Work *) { return EmptyWork{}; };
}

template <class Parameters> cudaError_t addAllocation(const Insertion &insertion, Parameters *given) {
  return add(
      insertion,
      [&](Context &, const Work *) {
        return AllocationWork{GraphAllocation::create(std::bit_cast<cudaMemAllocNodeParams>(output(given)))};
      },
      [&](Node &node) { given->dptr = std::get<AllocationWork>(node.work).allocation->parameters().dptr; });
}

cudaError_t addFree(const Insertion &insertion, void *pointer) {
  return add(insertion, [&](Context &, const Work *) {
    const FreeWork work{GraphAllocation::at(pointer)};
    require(work.allocation != nullptr);
    return work;
  });
}

/// The node takes the graph itself, and not a clone.
cudaError_t addMovedGraph(const Insertion &insertion, cudaGraph_t handle) {
  return add(
      insertion,
      [&](Context &, const Work *) {
        const std::shared_ptr<Graph> &child = Graph::ownedByProgram().share(&Graph::at(handle));
        for (const Graph *ancestor = &Graph::at(insertion.graph); ancestor; ancestor = ancestor->parent)
          require(ancestor != child.get());
        return ChildGraphWork{child};
      },
      [&](Node &) { Graph::ownedByProgram().remove(&Graph::at(handle)); });
}

cudaError_t addConditional(const Insertion &insertion, cudaConditionalNodeParams &given) {
  const auto make = [&](Context &, const Work *) {
    ConditionalWork work{.type = given.type};
    for (const Graph *graph = &Graph::at(insertion.graph); graph; graph = graph->parent)
      for (const auto &condition : graph->conditions)
        if (condition->as<cudaGraphConditionalHandle>() == given.handle)
          work.condition = condition;
    require(work.condition && !work.condition->hasNode && given.size >= 1 &&
            (given.type == cudaGraphCondTypeSwitch ||
             (given.type == cudaGraphCondTypeIf && given.size <= 2) ||
             (given.type == cudaGraphCondTypeWhile && given.size == 1)));
    while (work.bodies.size() < given.size)
      work.bodies.emplace_back(std::make_shared<Graph>())->isConditionalBody = true;
    return work;
  };
  return add(insertion, make, [&](Node &node) {
    std::get<ConditionalWork>(node.work).condition->hasNode = true;
    for (const auto &body : graphsOf(node.work))
      node.bodyHandles.push_back(body->as<cudaGraph_t>());
    given.phGraph_out = node.bodyHandles.data();
  });
}

/// For the kinds of node whose work can be replaced.
Maker anyKind(const cudaGraphNodeParams *given) {
  switch (given ? given->type : cudaGraphNodeTypeCount) {
  case cudaGraphNodeTypeKernel:
    return kernel(&given->kernel);
  case cudaGraphNodeTypeMemcpy:
    return copy(&given->memcpy.copyParams);
  case cudaGraphNodeTypeMemset:
    return fill(&given->memset);
  case cudaGraphNodeTypeHost:
    return host(&given->host);
  case cudaGraphNodeTypeGraph:
    return childGraph(given->graph.graph);
  case cudaGraphNodeTypeEmpty:
    return empty();
  case cudaGraphNodeTypeWaitEvent:
    return event<EventWaitWork>(given->eventWait.event);
  case cudaGraphNodeTypeEventRecord:
    return event<EventRecordWork>(given->eventRecord.event);
  case cudaGraphNodeTypeExtSemaphoreSignal:
  case cudaGraphNodeTypeExtSemaphoreWait:
    giveUp("the emulator does not support external semaphores");
  default:
    return [](Context &, const Work *) -> Work { throw ApiError{cudaErrorInvalidValue}; };
  }
}

void setAttributes(KernelWork &work, const LaunchAttributes &attributes) {
  LaunchRequest request = work.request;
  for (const auto &[id, value] : attributes)
    request.apply(std::array{cudaLaunchAttribute{.id = id, .val = value}});
  requireLiveHandles(work);
  validateLaunch(*work.function.lock(), request);
  work.request = request;
  for (const auto &[id, value] : attributes)
    work.attributes[id] = value;
}

} // namespace

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                             const cudaGraphEdgeData *data, size_t count, cudaGraphNodeParams *given) {
  const Insertion insertion{node, graph, dependencies, count, data};
  const cudaGraphNodeType type = given ? given->type : cudaGraphNodeTypeCount;
  if (type == cudaGraphNodeTypeMemAlloc)
    return addAllocation(insertion, &given->alloc);
  if (type == cudaGraphNodeTypeMemFree)
    return addFree(insertion, given->free.dptr);
  if (type == cudaGraphNodeTypeConditional)
    return addConditional(insertion, given->conditional);
  if (type == cudaGraphNodeTypeGraph && given->graph.ownership == cudaGraphChildGraphOwnershipMove)
    return addMovedGraph(insertion, given->graph.graph);
  return add(insertion, anyKind(given));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams *given) {
  return set(node, anyKind(given));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams *given) {
  return set(executable, node, anyKind(given));
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *dependencies, size_t count,
                                   const cudaKernelNodeParams *given) {
  return add({node, graph, dependencies, count}, kernel(given));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *given) {
  return set(node, kernel(given));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *given) {
  return set(executable, node, kernel(given));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *parameters) {
  return withWork<KernelWork>(node, [&](KernelWork &work) {
    requireLiveHandles(work);
    std::vector<void *> &pointers = Node::at(node).argumentPointers;
    pointers.clear();
    for (const StackObject &parameter : work.function.lock()->kernel->parameters)
      pointers.push_back(work.arguments.data() + parameter.offset);
    output(parameters) = {const_cast<void *>(work.handle),
                          work.request.grid,
                          work.request.block,
                          static_cast<unsigned>(work.request.dynamicSharedBytes),
                          pointers.data(),
                          nullptr};
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                            const cudaKernelNodeAttrValue *value) {
  return withWork<KernelWork>(node,
                              [&](KernelWork &work) { setAttributes(work, {{attribute, output(value)}}); });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                            cudaKernelNodeAttrValue *value) {
  return withWork<KernelWork>(node, [&](KernelWork &work) {
    output(value) =
        work.attributes.contains(attribute) ? work.attributes[attribute] : cudaKernelNodeAttrValue{};
    if (attribute == cudaKernelNodeAttributeCooperative)
      value->cooperative = work.request.cooperative;
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return withWork<KernelWork>(
      to, [&](KernelWork &work) { setAttributes(work, workOf<KernelWork>(from).attributes); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *dependencies, size_t count,
                                   const cudaMemcpy3DParms *given) {
  return add({node, graph, dependencies, count}, copy(given));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms *given) {
  return set(node, copy(given));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms *given) {
  return set(executable, node, copy(given));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *dependencies, size_t count, void *to,
                                     const void *from, size_t size, cudaMemcpyKind kind) {
  return add({node, graph, dependencies, count}, copy(to, from, size, kind));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from, size_t size,
                                           cudaMemcpyKind kind) {
  return set(node, copy(to, from, size, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void *to,
                                               const void *from, size_t size, cudaMemcpyKind kind) {
  return set(executable, node, copy(to, from, size, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                           const cudaGraphNode_t *dependencies, size_t count,
                                           const void *symbol, const void *from, size_t size, size_t offset,
                                           cudaMemcpyKind kind) {
  return add({node, graph, dependencies, count}, toSymbol(symbol, from, size, offset, kind));
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void *symbol, const void *from,
                                                 size_t size, size_t offset, cudaMemcpyKind kind) {
  return set(node, toSymbol(symbol, from, size, offset, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const void *symbol, const void *from, size_t size,
                                                     size_t offset, cudaMemcpyKind kind) {
  return set(executable, node, toSymbol(symbol, from, size, offset, kind));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                             const cudaGraphNode_t *dependencies, size_t count, void *to,
                                             const void *symbol, size_t size, size_t offset,
                                             cudaMemcpyKind kind) {
  return add({node, graph, dependencies, count}, fromSymbol(to, symbol, size, offset, kind));
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void *to, const void *symbol,
                                                   size_t size, size_t offset, cudaMemcpyKind kind) {
  return set(node, fromSymbol(to, symbol, size, offset, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                       void *to, const void *symbol, size_t size,
                                                       size_t offset, cudaMemcpyKind kind) {
  return set(executable, node, fromSymbol(to, symbol, size, offset, kind));
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms *parameters) {
  return withWork<CopyWork>(node, [&](CopyWork &work) { output(parameters) = work.parameters; });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *dependencies, size_t count,
                                   const cudaMemsetParams *given) {
  return add({node, graph, dependencies, count}, fill(given));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams *given) {
  return set(node, fill(given));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams *given) {
  return set(executable, node, fill(given));
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams *parameters) {
  return withWork<FillWork>(node, [&](FillWork &work) {
    output(parameters) = {work.to.start,
                          work.to.rowPitch,
                          work.value,
                          work.elementBytes,
                          work.extent.width / work.elementBytes,
                          work.extent.height};
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *dependencies, size_t count,
                                 const cudaHostNodeParams *given) {
  return add({node, graph, dependencies, count}, host(given));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams *given) {
  return set(node, host(given));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams *given) {
  return set(executable, node, host(given));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams *parameters) {
  return withWork<cudaHostNodeParams>(node, [&](cudaHostNodeParams &work) { output(parameters) = work; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                       const cudaGraphNode_t *dependencies, size_t count, cudaGraph_t child) {
  return add({node, graph, dependencies, count}, childGraph(child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return set(executable, node, childGraph(child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *graph) {
  return withWork<ChildGraphWork>(
      node, [&](ChildGraphWork &work) { output(graph) = work.graph->as<cudaGraph_t>(); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *dependencies, size_t count) {
  return add({node, graph, dependencies, count}, empty());
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                        const cudaGraphNode_t *dependencies, size_t count,
                                        cudaEvent_t handle) {
  return add({node, graph, dependencies, count}, event<EventRecordWork>(handle));
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t handle) {
  return set(node, event<EventRecordWork>(handle));
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaEvent_t handle) {
  return set(executable, node, event<EventRecordWork>(handle));
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *handle) {
  return withWork<EventRecordWork>(node, [&](EventRecordWork &work) { output(handle) = work.event; });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                      const cudaGraphNode_t *dependencies, size_t count, cudaEvent_t handle) {
  return add({node, graph, dependencies, count}, event<EventWaitWork>(handle));
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t handle) {
  return set(node, event<EventWaitWork>(handle));
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               cudaEvent_t handle) {
  return set(executable, node, event<EventWaitWork>(handle));
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *handle) {
  return withWork<EventWaitWork>(node, [&](EventWaitWork &work) { output(handle) = work.event; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *dependencies, size_t count,
                                     cudaMemAllocNodeParams *given) {
  return addAllocation({node, graph, dependencies, count}, given);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams *parameters) {
  return withWork<AllocationWork>(
      node, [&](AllocationWork &work) { output(parameters) = work.allocation->parameters(); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                    const cudaGraphNode_t *dependencies, size_t count, void *pointer) {
  return addFree({node, graph, dependencies, count}, pointer);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer) {
  return withWork<FreeWork>(node, [&](FreeWork &work) {
    output(static_cast<void **>(pointer)) = work.allocation->parameters().dptr;
  });
}
