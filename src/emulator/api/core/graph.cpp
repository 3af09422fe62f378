#include "emulator/api/core/graph.h"

#include "emulator/api/core/host_functions.h"

#include <queue>

namespace hone::emulator {
namespace {

uint64_t lastNodeId = 0;

} // namespace

Node::Node(Graph &graph, Work work, Edges dependencies)
    : graph(graph), id(++lastNodeId), position(graph.nodes.size()), work(std::move(work)),
      dependencies(std::move(dependencies)) {}

UserObject::~UserObject() {
  callHostFunction([call = destructor] { call.fn(call.userData); });
}

Handles<Graph, cudaErrorInvalidValue> &Graph::ownedByProgram() {
  static auto &graphs = *new Handles<Graph, cudaErrorInvalidValue>;
  return graphs;
}

bool Graph::accepts(const Work &work) const {
  if (!isConditionalBody)
    return !parent || parent->accepts(work);
  for (const auto &child : graphsOf(work))
    if (child->findNode([&](const Node &node) { return !accepts(node.work); }))
      return false;
  constexpr cudaGraphNodeType allowed[] = {cudaGraphNodeTypeKernel, cudaGraphNodeTypeEmpty,
                                           cudaGraphNodeTypeGraph,  cudaGraphNodeTypeMemset,
                                           cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeConditional};
  return std::ranges::count(allowed, typeOf(work)) != 0;
}

Graph::~Graph() {
  // A capture may keep a node's graph alive.
  for (const auto &node : nodes)
    for (const auto &child : graphsOf(node->work))
      child->parent = nullptr;
}

Node &Graph::add(Work work, Edges dependencies) {
  for (const auto &child : graphsOf(work))
    child->parent = this;
  return *nodes.emplace_back(std::make_unique<Node>(*this, std::move(work), std::move(dependencies)));
}

void Graph::remove(const Node &node) {
  for (const auto &other : nodes) {
    std::erase_if(other->dependencies, [&](const Edge &edge) { return edge.from == &node; });
    if (other->position > node.position)
      --other->position;
  }
  for (const auto &child : graphsOf(node.work))
    child->parent = nullptr;
  nodes.erase(nodes.begin() + node.position);
}

std::shared_ptr<Graph> Graph::clone() const {
  const auto copy = std::make_shared<Graph>();
  copy->conditions = conditions;
  copy->userObjects = userObjects;
  for (const auto &node : nodes) {
    Node &added = copy->add(cloneWork(node->work), node->dependencies);
    added.original = node->id;
    added.isEnabled = node->isEnabled;
  }
  for (const auto &node : copy->nodes)
    for (Edge &edge : node->dependencies)
      edge.from = copy->nodes[edge.from->position].get();
  return copy;
}

Edges Graph::edgesFrom(const cudaGraphNode_t *handles, const cudaGraphEdgeData *data, size_t count) const {
  require(handles || count == 0);
  Edges edges;
  std::unordered_set<const Node *> seen;
  for (size_t index = 0; index < count; ++index) {
    Node &node = Node::at(handles[index]);
    require(&node.graph == this && seen.insert(&node).second);
    edges.push_back({&node, data ? data[index] : cudaGraphEdgeData{}});
  }
  return edges;
}

std::vector<const Node *> Graph::executionOrder() const {
  std::vector<std::vector<size_t>> dependents(nodes.size());
  std::vector<size_t> unmet(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (const auto &node : nodes) {
    unmet[node->position] = node->dependencies.size();
    for (const Edge &edge : node->dependencies)
      dependents[edge.from->position].push_back(node->position);
    if (node->dependencies.empty())
      ready.push(node->position);
  }
  std::vector<const Node *> order;
  while (!ready.empty()) {
    order.push_back(nodes[ready.top()].get());
    ready.pop();
    for (const size_t dependent : dependents[order.back()->position])
      if (--unmet[dependent] == 0)
        ready.push(dependent);
  }
  return order;
}

Node *Graph::findNode(const std::function<bool(const Node &)> &matches) const {
  for (const auto &node : nodes) {
    if (matches(*node))
      return node.get();
    for (const auto &child : graphsOf(node->work))
      if (Node *found = child->findNode(matches))
        return found;
  }
  return nullptr;
}

bool Graph::hasMemoryNodes() const {
  return findNode([](const Node &node) {
    return std::holds_alternative<AllocationWork>(node.work) || std::holds_alternative<FreeWork>(node.work);
  });
}

bool Graph::hasConditionalNodes() const {
  return findNode([](const Node &node) { return std::holds_alternative<ConditionalWork>(node.work); });
}

std::span<const std::shared_ptr<Graph>> graphsOf(const Work &work) {
  if (const auto *child = std::get_if<ChildGraphWork>(&work))
    return {&child->graph, 1};
  if (const auto *conditional = std::get_if<ConditionalWork>(&work))
    return conditional->bodies;
  return {};
}

Work cloneWork(Work work) {
  if (auto *child = std::get_if<ChildGraphWork>(&work))
    child->graph = child->graph->clone();
  if (auto *conditional = std::get_if<ConditionalWork>(&work))
    for (auto &body : conditional->bodies)
      body = body->clone();
  return work;
}

std::vector<bool> nodesLeadingTo(const Graph &graph, const Edges &ends) {
  std::vector<bool> leads(graph.nodes.size());
  for (Edges frontier = ends; !frontier.empty();) {
    const Node &node = *frontier.back().from;
    frontier.pop_back();
    if (!leads[node.position])
      std::ranges::copy(node.dependencies, std::back_inserter(frontier));
    leads[node.position] = true;
  }
  return leads;
}

} // namespace hone::emulator
