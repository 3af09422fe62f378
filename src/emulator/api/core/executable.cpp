#include "emulator/api/core/executable.h"

#include "emulator/api/core/graph_memory.h"

namespace hone::emulator {
namespace {

using UpdateInfo = cudaGraphExecUpdateResultInfo;

const Node *nodeOnACycle(const Graph &graph) {
  std::vector<bool> isOrdered(graph.nodes.size());
  for (const Node *node : graph.executionOrder())
    isOrdered[node->position] = true;
  for (const auto &node : graph.nodes) {
    if (!isOrdered[node->position])
      return node.get();
    for (const auto &child : graphsOf(node->work))
      if (const Node *found = nodeOnACycle(*child))
        return found;
  }
  return nullptr;
}

/// An executable keeps the device and the kind of memory on each side of a copy.
bool isSameKindOfMemory(const Box &a, const Box &b) {
  const Region *first = addressSpace().find(a.start), *second = addressSpace().find(b.start);
  // The old memory may have been freed.
  if (!first && !a.isPageable)
    return true;
  const auto kindOf = [](const Region *region) {
    return !region || region->isOnHost() ? std::pair(-1, false)
                                         : std::pair(region->device, region->kind == Region::Kind::Array);
  };
  return kindOf(first) == kindOf(second);
}

bool isOneRow(const cudaExtent &extent) { return extent.height == 1 && extent.depth == 1; }

/// Whether an executable's node can take other work of the same type.
struct ChangeRules {
  using Result = cudaGraphExecUpdateResult;

  static Result allowedIf(bool condition) {
    return condition ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorParametersChanged;
  }

  Result operator()(const KernelWork &old, const KernelWork &next) const {
    const std::shared_ptr<Function> before = old.function.lock(), after = next.function.lock();
    if (!after || (before && &before->module.context != &after->module.context))
      return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
    return old.request.cooperative == next.request.cooperative ? cudaGraphExecUpdateSuccess
                                                               : cudaGraphExecUpdateErrorAttributesChanged;
  }
  Result operator()(const CopyWork &old, const CopyWork &next) const {
    return allowedIf(isSameKindOfMemory(old.to, next.to) && isSameKindOfMemory(old.from, next.from));
  }
  Result operator()(const FillWork &old, const FillWork &next) const {
    return allowedIf(isSameKindOfMemory(old.to, next.to) && old.extent.height == next.extent.height &&
                     (isOneRow(old.extent) ||
                      (old.extent.width == next.extent.width && old.to.rowPitch == next.to.rowPitch &&
                       old.elementBytes == next.elementBytes)));
  }
  Result operator()(const ConditionalWork &old, const ConditionalWork &next) const {
    return allowedIf(old.type == next.type && old.bodies.size() == next.bodies.size());
  }
  template <class Old, class Next> Result operator()(const Old &, const Next &) const {
    return cudaGraphExecUpdateSuccess;
  }
};

std::vector<Node *> exitsOf(const Graph &graph) {
  std::vector<bool> hasDependents(graph.nodes.size());
  for (const auto &node : graph.nodes)
    for (const Edge &edge : node->dependencies)
      hasDependents[edge.from->position] = true;
  std::vector<Node *> exits;
  for (const auto &node : graph.nodes)
    if (!hasDependents[node->position])
      exits.push_back(node.get());
  return exits;
}

/// Pairs the nodes of two graphs as CUDA does: exits in their order, and then dependencies in theirs.
class Update {
public:
  UpdateInfo plan(Graph &target, const Graph &source) {
    if (target.nodes.size() != source.nodes.size() || nodeOnACycle(source))
      return {.result = cudaGraphExecUpdateErrorTopologyChanged};
    const std::vector<Node *> targetExits = exitsOf(target), sourceExits = exitsOf(source);
    if (targetExits.size() != sourceExits.size())
      return {cudaGraphExecUpdateErrorTopologyChanged, sourceExits.back()->as<cudaGraphNode_t>(), nullptr};
    graphs_.emplace_back(&target, &source);

    std::vector<const Node *> partnerOfTarget(target.nodes.size()), partnerOfSource(source.nodes.size());
    std::vector<std::pair<Node *, const Node *>> unvisited;
    const auto pair = [&](Node *old, const Node *next) {
      if (partnerOfTarget[old->position] || partnerOfSource[next->position])
        return partnerOfTarget[old->position] == next;
      partnerOfTarget[old->position] = next;
      partnerOfSource[next->position] = old;
      unvisited.emplace_back(old, next);
      return true;
    };
    for (size_t exit = 0; exit < targetExits.size(); ++exit)
      pair(targetExits[exit], sourceExits[exit]);
    while (!unvisited.empty()) {
      const auto [old, next] = unvisited.back();
      unvisited.pop_back();
      const auto handle = next->as<cudaGraphNode_t>();
      if (old->dependencies.size() != next->dependencies.size())
        return {cudaGraphExecUpdateErrorTopologyChanged, handle, nullptr};
      for (size_t edge = 0; edge < old->dependencies.size(); ++edge)
        if (const Node *from = next->dependencies[edge].from; !pair(old->dependencies[edge].from, from))
          return {cudaGraphExecUpdateErrorTopologyChanged, handle, from->as<cudaGraphNode_t>()};
      if (const UpdateInfo outcome = plan(*old, next->work, handle);
          outcome.result != cudaGraphExecUpdateSuccess)
        return outcome;
    }
    return {};
  }

  UpdateInfo plan(Node &target, const Work &work, cudaGraphNode_t source) {
    if (typeOf(target.work) != typeOf(work))
      return {cudaGraphExecUpdateErrorNodeTypeChanged, source, nullptr};
    if (const auto result = std::visit(ChangeRules(), target.work, work);
        result != cudaGraphExecUpdateSuccess)
      return {result, source, nullptr};
    for (size_t child = 0; child < graphsOf(work).size(); ++child)
      if (const UpdateInfo outcome = plan(*graphsOf(target.work)[child], *graphsOf(work)[child]);
          outcome.result != cudaGraphExecUpdateSuccess)
        return outcome;
    nodes_.emplace_back(&target, &work);
    return {};
  }

  void apply() const {
    for (const auto &[target, work] : nodes_)
      if (auto *conditional = std::get_if<ConditionalWork>(&target->work))
        conditional->condition = std::get<ConditionalWork>(*work).condition;
      else if (graphsOf(*work).empty())
        target->work = *work;
    for (const auto &[target, source] : graphs_) {
      target->conditions = source->conditions;
      target->userObjects = source->userObjects;
    }
  }

private:
  std::vector<std::pair<Node *, const Work *>> nodes_;
  std::vector<std::pair<Graph *, const Graph *>> graphs_;
};

} // namespace

Handles<Executable, cudaErrorInvalidValue> &Executable::all() {
  static auto &executables = *new Handles<Executable, cudaErrorInvalidValue>;
  return executables;
}

Executable::Executable(Graph &graph, cudaGraphInstantiateParams &parameters)
    : flags(parameters.flags & ~cudaGraphInstantiateFlagUpload) {
  const auto check = [&](bool condition, cudaGraphInstantiateResult result, cudaError_t error) {
    parameters.result_out = condition ? cudaGraphInstantiateSuccess : result;
    require(condition, error);
  };
  constexpr unsigned long long autoFree = cudaGraphInstantiateFlagAutoFreeOnLaunch,
                               onDevice = cudaGraphInstantiateFlagDeviceLaunch;
  check((flags & ~(autoFree | onDevice | cudaGraphInstantiateFlagUseNodePriority)) == 0 &&
            (flags & (autoFree | onDevice)) != (autoFree | onDevice) && !graph.isConditionalBody,
        cudaGraphInstantiateError, cudaErrorInvalidValue);
  const Node *culprit = nodeOnACycle(graph);
  parameters.errNode_out = culprit ? culprit->as<cudaGraphNode_t>() : nullptr;
  check(!culprit, cudaGraphInstantiateInvalidStructure, cudaErrorInvalidValue);
  check(std::ranges::all_of(graph.conditions, &Condition::hasNode),
        cudaGraphInstantiateConditionalHandleUnused, cudaErrorInvalidValue);
  check(graph.instance.expired() || !(graph.hasMemoryNodes() || graph.hasConditionalNodes()),
        cudaGraphInstantiateError, cudaErrorNotSupported);
  graph.instance = graph_ = graph.clone();
}

/// Checks that the launch allocates only what is free and frees only what is not.
Operations Executable::prepareMemory(Context &context, Operations predecessors) const {
  std::vector<std::shared_ptr<GraphAllocation>> leftOver;
  std::set<const GraphAllocation *> own;
  graph_->findNode([&](const Node &node) {
    if (const auto *work = std::get_if<AllocationWork>(&node.work)) {
      own.insert(work->allocation.get());
      if (work->allocation->isOutstanding())
        leftOver.push_back(work->allocation);
    } else if (const auto *release = std::get_if<FreeWork>(&node.work)) {
      require(own.contains(release->allocation.get()) || release->allocation->isOutstanding());
    }
    return false;
  });
  require(leftOver.empty() || (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (const auto &allocation : leftOver)
    predecessors = {enqueue(context, FreeWork{allocation}, predecessors)};
  return predecessors;
}

void Executable::launch(Stream &stream) {
  if (stream.capture) {
    stream.capture->require(!graph_->hasMemoryNodes() && !graph_->hasConditionalNodes(),
                            cudaErrorStreamCaptureUnsupported);
    stream.submit(ChildGraphWork{graph_->clone()});
    return;
  }
  stream.requireNotCapturing();
  stream.context.requireHealthy();
  stream.context.queue.noteSubmission();
  // Nothing is to run of a launch that fails.
  graph_->findNode([](const Node &node) {
    requireLiveHandles(node.work);
    return false;
  });
  Operations predecessors = stream.predecessors();
  predecessors.push_back(lastLaunch_);
  lastLaunch_ =
      enqueue(stream.context, ChildGraphWork{graph_}, prepareMemory(stream.context, std::move(predecessors)));
  stream.append(lastLaunch_);
  scheduler().runSubmitted();
}

Node &Executable::copyOf(const Node &original) const {
  // It is most often in the same place.
  if (original.position < graph_->nodes.size() && graph_->nodes[original.position]->original == original.id)
    return *graph_->nodes[original.position];
  return output(graph_->findNode([&](const Node &node) { return node.original == original.id; }));
}

void Executable::setWork(const Node &original, Work work) {
  Node &node = copyOf(original);
  require(node.work.index() == work.index());
  if (const auto *copy = std::get_if<CopyWork>(&work))
    require(copy->extent.width != 0 && isOneRow(copy->extent) &&
            isOneRow(std::get<CopyWork>(node.work).extent));
  if (const auto *fill = std::get_if<FillWork>(&work))
    require(fill->extent.width != 0);
  Update update;
  require(update.plan(node, work, nullptr).result == cudaGraphExecUpdateSuccess);
  update.apply();
}

UpdateInfo Executable::update(const Graph &source) {
  Update update;
  const UpdateInfo outcome = update.plan(*graph_, source);
  if (outcome.result == cudaGraphExecUpdateSuccess)
    update.apply();
  return outcome;
}

} // namespace hone::emulator
