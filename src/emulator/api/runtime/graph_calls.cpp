// The runtime's calls for graphs as a whole, their edges, executables and user objects. Calls for the work of
// nodes are in graph_node_calls.cpp.

#include "emulator/api/core/call.h"
#include "emulator/api/core/executable.h"
#include "protocol/naming.h"
#include "support/error.h"
#include "support/files.h"

#include <climits>

using namespace hone::emulator;

namespace {

cudaError_t withGraph(cudaGraph_t handle, const auto &action) {
  return runtimeCall([&](Context &) { action(Graph::at(handle)); });
}

cudaError_t withNode(cudaGraphNode_t handle, const auto &action) {
  return runtimeCall([&](Context &) { action(Node::at(handle)); });
}

cudaError_t withExecutable(cudaGraphExec_t handle, const auto &action) {
  return runtimeCall([&](Context &) { action(Executable::all().at(handle)); });
}

/// Fills the program's arrays, or only counts if it gave none. The edges' `from` are the nodes to list.
void list(const Edges &edges, cudaGraphNode_t *nodes, cudaGraphEdgeData *data, size_t *count) {
  require(count && (nodes || !data));
  require(!nodes || data || std::ranges::all_of(edges, &Edge::isPlain), cudaErrorLossyQuery);
  for (size_t index = 0; nodes && index < *count; ++index) {
    nodes[index] = index < edges.size() ? edges[index].from->as<cudaGraphNode_t>() : nullptr;
    if (data)
      data[index] = index < edges.size() ? edges[index].data : cudaGraphEdgeData{};
  }
  *count = nodes ? std::min(*count, edges.size()) : edges.size();
}

Edges nodesWhere(const Graph &graph, const auto &condition) {
  Edges chosen;
  for (const auto &node : graph.nodes)
    if (condition(*node))
      chosen.push_back({node.get()});
  return chosen;
}

/// Each as the node that depends, and its edge.
std::vector<std::pair<Node *, Edge>> edgesNamed(const Graph &graph, const cudaGraphNode_t *from,
                                                const cudaGraphNode_t *to, const cudaGraphEdgeData *data,
                                                size_t count) {
  require((from && to) || count == 0);
  std::vector<std::pair<Node *, Edge>> edges;
  std::set<std::pair<cudaGraphNode_t, cudaGraphNode_t>> seen;
  for (size_t index = 0; index < count; ++index) {
    require(from[index] != to[index] && seen.emplace(from[index], to[index]).second);
    edges.emplace_back(graph.edgesFrom(&to[index], nullptr, 1)[0].from,
                       graph.edgesFrom(&from[index], data ? &data[index] : nullptr, 1)[0]);
  }
  return edges;
}

Node &switchableNode(const Executable &executable, cudaGraphNode_t handle) {
  Node &node = executable.copyOf(Node::at(handle));
  require(typeOf(node.work) <= cudaGraphNodeTypeMemset);
  return node;
}

void requireCount(unsigned count) { require(count != 0 && count <= INT_MAX); }

void releaseFromProgram(UserObject &object, unsigned count) {
  require(count <= object.programReferences);
  object.programReferences -= count;
  if (object.programReferences == 0)
    std::exchange(object.self, nullptr);
}

std::string labelOf(const Work &work) {
  constexpr const char *names[] = {"kernel",     "memcpy",       "memset",     "host", "graph",      "empty",
                                   "event wait", "event record", "allocation", "free", "conditional"};
  if (const auto *routine = std::get_if<RoutineWork>(&work))
    return routine->name;
  const auto *kernel = std::get_if<KernelWork>(&work);
  const std::shared_ptr<Function> function = kernel ? kernel->function.lock() : nullptr;
  std::string label;
  for (const char character :
       function ? hone::protocol::identifyEntry(function->name).name : names[work.index()])
    label += character == '"' || character == '\\' ? std::string{'\\', character} : std::string{character};
  return label;
}

std::string dotStatementsOf(const Graph &graph) {
  std::string text;
  for (const auto &node : graph.nodes) {
    text += fmt::format("n{} [label=\"{}\"];\n", node->id, labelOf(node->work));
    for (const Edge &edge : node->dependencies)
      text += fmt::format("n{} -> n{};\n", edge.from->id, node->id);
    for (size_t index = 0; const auto &child : graphsOf(node->work))
      text += fmt::format("subgraph cluster_{0}_{1} {{\nlabel=\"graph {1} of n{0}\";\n{2}}}\n", node->id,
                          index++, dotStatementsOf(*child));
  }
  return text;
}

} // namespace

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
  return runtimeCall([&](Context &) {
    require(graph && flags == 0);
    *graph = Graph::ownedByProgram().add(std::make_shared<Graph>())->as<cudaGraph_t>();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t handle) {
  return withGraph(handle, [](Graph &graph) {
    require(!graph.isBeingCaptured, cudaErrorIllegalState);
    Graph::ownedByProgram().remove(&graph);
  });
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t original) {
  return withGraph(original, [&](Graph &graph) {
    require(clone != nullptr);
    require(!graph.hasMemoryNodes() && !graph.hasConditionalNodes(), cudaErrorNotSupported);
    *clone = Graph::ownedByProgram().add(graph.clone())->as<cudaGraph_t>();
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t original, cudaGraph_t clone) {
  return withGraph(clone, [&](Graph &graph) {
    const uint64_t id = Node::at(original).id;
    output(found) =
        output(graph.findNode([&](const Node &node) { return node.original == id; })).as<cudaGraphNode_t>();
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t handle, const char *path, unsigned) {
  return withGraph(handle, [&](Graph &graph) {
    require(path != nullptr);
    try {
      hone::writeFileAtomically(path, "digraph dot {\n" + dotStatementsOf(graph) + "}\n");
    } catch (const hone::Error &) {
      throw ApiError{cudaErrorOperatingSystem};
    }
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
  return withGraph(handle, [&](Graph &graph) {
    list(nodesWhere(graph, [](const Node &) { return true; }), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
  return withGraph(handle, [&](Graph &graph) {
    list(nodesWhere(graph, [](const Node &node) { return node.dependencies.empty(); }), nodes, nullptr,
         count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t handle, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *data, size_t *count) {
  return withGraph(handle, [&](Graph &graph) {
    require(!from == !to);
    Edges sources, targets;
    for (const auto &node : graph.nodes)
      for (const Edge &edge : node->dependencies) {
        sources.push_back(edge);
        targets.push_back({node.get()});
      }
    size_t room = output(count);
    list(sources, from, data, count);
    list(targets, to, nullptr, &room);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t handle, cudaGraphNodeType *type) {
  return withNode(handle, [&](Node &node) { output(type) = typeOf(node.work); });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t handle, cudaGraphNode_t *nodes,
                                         cudaGraphEdgeData *data, size_t *count) {
  return withNode(handle, [&](Node &node) { list(node.dependencies, nodes, data, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t *nodes,
                                           cudaGraphEdgeData *data, size_t *count) {
  return withNode(handle, [&](Node &node) {
    Edges dependents;
    for (const auto &other : node.graph.nodes)
      for (const Edge &edge : other->dependencies)
        if (edge.from == &node)
          dependents.push_back({other.get(), edge.data});
    list(dependents, nodes, data, count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *data, size_t count) {
  return withGraph(handle, [&](Graph &graph) {
    const auto edges = edgesNamed(graph, from, to, data, count);
    for (const auto &[node, edge] : edges)
      require(std::ranges::count(node->dependencies, edge.from, &Edge::from) == 0);
    for (const auto &[node, edge] : edges)
      node->dependencies.push_back(edge);
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to, const cudaGraphEdgeData *data,
                                        size_t count) {
  return withGraph(handle, [&](Graph &graph) {
    const auto edges = edgesNamed(graph, from, to, data, count);
    require(count == 0 || !graph.hasMemoryNodes(), cudaErrorNotSupported);
    for (const auto &[node, edge] : edges)
      require(std::ranges::count(node->dependencies, edge) != 0);
    for (const auto &[node, edge] : edges)
      std::erase(node->dependencies, edge);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return withNode(handle, [](Node &node) {
    require(!node.graph.isBeingCaptured, cudaErrorIllegalState);
    require(!node.graph.hasMemoryNodes(), cudaErrorNotSupported);
    node.graph.remove(node);
  });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t owner,
                                             unsigned valueAtLaunch, unsigned flags) {
  return withGraph(owner, [&](Graph &graph) {
    require(handle && flags <= cudaGraphCondAssignDefault);
    Condition &condition = *graph.conditions.emplace_back(std::make_shared<Condition>());
    if (flags == cudaGraphCondAssignDefault)
      condition.valueAtLaunch = valueAtLaunch;
    *handle = condition.as<cudaGraphConditionalHandle>();
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *executable, cudaGraph_t handle,
                                           cudaGraphInstantiateParams *parameters) {
  return withGraph(handle, [&](Graph &graph) {
    require(executable != nullptr);
    *executable =
        Executable::all().add<cudaGraphExec_t>(std::make_shared<Executable>(graph, output(parameters)));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags) {
  if (flags & cudaGraphInstantiateFlagUpload)
    return rememberError(cudaErrorInvalidValue);
  cudaGraphInstantiateParams parameters{.flags = flags};
  return cudaGraphInstantiateWithParams(executable, graph, &parameters);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t handle, unsigned long long *flags) {
  return withExecutable(handle, [&](Executable &executable) { output(flags) = executable.flags; });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t source,
                                cudaGraphExecUpdateResultInfo *outcome) {
  return runtimeCall([&](Context &) {
    output(outcome) = {.result = cudaGraphExecUpdateError};
    *outcome = Executable::all().at(handle).update(Graph::at(source));
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node, unsigned isEnabled) {
  return withExecutable(
      handle, [&](Executable &executable) { switchableNode(executable, node).isEnabled = isEnabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node, unsigned *isEnabled) {
  return withExecutable(handle, [&](Executable &executable) {
    output(isEnabled) = switchableNode(executable, node).isEnabled;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    Executable::all().at(executable);
    Stream::at(context, stream).requireNotCapturing();
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtimeCall(
      [&](Context &context) { Executable::all().at(executable).launch(Stream::at(context, stream)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtimeCall([&](Context &) { Executable::all().remove(executable); });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t *handle, void *data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags) {
  return runtimeCall([&](Context &) {
    requireCount(count);
    require(handle && destroy && flags == cudaUserObjectNoDestructorSync);
    const auto object = std::make_shared<UserObject>();
    object->destructor = {destroy, data};
    object->programReferences = count;
    object->self = object;
    *handle = object->as<cudaUserObject_t>();
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t handle, unsigned count) {
  return deviceQuery([&] {
    requireCount(count);
    UserObject &object = UserObject::at(handle);
    object.programReferences += count;
    object.self = object.shared_from_this();
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return deviceQuery([&] {
    requireCount(count);
    releaseFromProgram(UserObject::at(handle), count);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t owner, cudaUserObject_t handle, unsigned count,
                                      unsigned flags) {
  return withGraph(owner, [&](Graph &graph) {
    requireCount(count);
    require(flags <= cudaGraphUserObjectMove);
    const std::shared_ptr<UserObject> object = UserObject::at(handle).shared_from_this();
    if (flags == cudaGraphUserObjectMove)
      releaseFromProgram(*object, count);
    graph.userObjects[object] += count;
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t owner, cudaUserObject_t handle, unsigned count) {
  return withGraph(owner, [&](Graph &graph) {
    requireCount(count);
    const auto held = graph.userObjects.find(UserObject::at(handle).shared_from_this());
    require(held != graph.userObjects.end() && count <= held->second);
    held->second -= count;
    if (held->second == 0)
      graph.userObjects.erase(held);
  });
}
