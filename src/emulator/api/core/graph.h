#pragma once

#include "emulator/api/core/handles.h"
#include "emulator/api/core/work.h"

namespace hone::emulator {

struct Node;

struct Edge {
  Node *from;
  /// Kept for the program to read. Every edge waits for the whole of its node, which any kind allows.
  cudaGraphEdgeData data{};

  bool isPlain() const { return data.from_port == 0 && data.to_port == 0 && data.type == 0; }
  bool operator==(const Edge &other) const {
    return from == other.from && std::bit_cast<uint64_t>(data) == std::bit_cast<uint64_t>(other.data);
  }
};

using Edges = std::vector<Edge>;

/// A cudaGraphNode_t points to one.
struct Node : Known<Node> {
  Node(Graph &graph, Work work, Edges dependencies);

  Graph &graph;
  const uint64_t id;
  /// The id of the node that it was cloned from, or 0.
  uint64_t original = 0;
  /// Among its graph's nodes.
  size_t position;
  Work work;
  Edges dependencies;
  bool isEnabled = true;
  /// Arrays that the program has been given pointers into.
  std::vector<void *> argumentPointers;
  std::vector<cudaGraph_t> bodyHandles;
};

/// A cudaGraphConditionalHandle is the address of one.
struct Condition : Known<Condition> {
  std::atomic<unsigned> value = 0;
  std::optional<unsigned> valueAtLaunch;
  bool hasNode = false;
};

/// A cudaUserObject_t points to one. The program's destructor runs when the last holder lets go.
struct UserObject : Known<UserObject>, std::enable_shared_from_this<UserObject> {
  ~UserObject();

  cudaHostNodeParams destructor{};
  uint64_t programReferences = 0;
  /// Set while there are any.
  std::shared_ptr<UserObject> self;
};

/// A cudaGraph_t points to one.
class Graph : public Known<Graph>, public std::enable_shared_from_this<Graph> {
public:
  ~Graph();

  /// Those that no node or capture owns.
  static Handles<Graph, cudaErrorInvalidValue> &ownedByProgram();

  /// The body of a conditional node takes only some kinds of work.
  bool accepts(const Work &work) const;
  Node &add(Work work, Edges dependencies);
  void remove(const Node &node);
  std::shared_ptr<Graph> clone() const;

  /// Checks the program's list, in which `data` may be null.
  Edges edgesFrom(const cudaGraphNode_t *handles, const cudaGraphEdgeData *data, size_t count) const;

  /// Each node after those that it depends on, and otherwise in the order of their making. Nodes on or behind
  /// a cycle are left out.
  std::vector<const Node *> executionOrder() const;

  /// The first for which `matches` holds, also in the graphs of nodes.
  Node *findNode(const std::function<bool(const Node &)> &matches) const;
  bool hasMemoryNodes() const;
  bool hasConditionalNodes() const;

  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<std::shared_ptr<Condition>> conditions;
  /// With the number of references.
  std::map<std::shared_ptr<UserObject>, uint64_t> userObjects;
  /// The graph of the node that owns it.
  Graph *parent = nullptr;
  bool isConditionalBody = false;
  bool isBeingCaptured = false;
  /// The copy that an executable runs.
  std::weak_ptr<Graph> instance;
};

/// The graphs that the work owns.
std::span<const std::shared_ptr<Graph>> graphsOf(const Work &work);

/// With copies of those.
Work cloneWork(Work work);

/// Whether each node of that graph is one of `ends`, or comes before one.
std::vector<bool> nodesLeadingTo(const Graph &graph, const Edges &ends);

} // namespace hone::emulator
