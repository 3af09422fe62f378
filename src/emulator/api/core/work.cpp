#include "emulator/api/core/work.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/copying.h"
#include "emulator/api/core/events.h"
#include "emulator/api/core/graph.h"
#include "emulator/api/core/graph_memory.h"
#include "emulator/api/core/host_functions.h"
#include "emulator/api/core/kernel_task.h"
#include "model/time_model.h"

namespace hone::emulator {
namespace {

using Clock = std::chrono::steady_clock;

OperationPtr enqueueGraph(Context &context, const Graph &graph, const Operations &predecessors) {
  const OperationPtr start = scheduler().add(context, atOnce([conditions = graph.conditions] {
                                               for (const auto &condition : conditions)
                                                 condition->value =
                                                     condition->valueAtLaunch.value_or(condition->value);
                                             }),
                                             predecessors);
  Operations ends(graph.nodes.size());
  for (const Node *node : graph.executionOrder()) {
    Operations before{start};
    for (const Edge &edge : node->dependencies)
      before.push_back(ends[edge.from->position]);
    Work work = node->isEnabled ? node->work : EmptyWork{};
    if (auto *kernel = std::get_if<KernelWork>(&work))
      kernel->request.isInGraph = true;
    ends[node->position] = enqueue(context, std::move(work), before);
  }
  ends.push_back(start);
  // The launch keeps the program's objects alive.
  return scheduler().add(context, atOnce([held = graph.userObjects] {}), ends);
}

Task conditionalTask(ConditionalWork work) {
  return [work = std::move(work), rounds = uint64_t{0}](Operation &operation) mutable {
    const unsigned value = work.condition->value;
    const size_t choice = work.type == cudaGraphCondTypeSwitch ? value : value == 0;
    if (choice >= work.bodies.size() || (rounds != 0 && work.type != cudaGraphCondTypeWhile))
      return Progress::Finished;
    if (rounds++ == 0)
      operation.time = Clock::now();
    scheduler().postpone(operation, enqueueGraph(*operation.context, *work.bodies[choice], {}));
    return Clock::now() - operation.time > longRunningTime ? Progress::LongRunning : Progress::Working;
  };
}

/// On the timeline of a busy device.
double timeToMove(const cudaExtent &extent, std::initializer_list<Box> sides) {
  constexpr double startNanoseconds = 2000;
  if (!keepsTimeline)
    return 0;
  const double bytes = static_cast<double>(extent.width) * extent.height * extent.depth;
  double time = startNanoseconds;
  for (const Box &side : sides) {
    const Region *region = addressSpace().find(side.start);
    time += bytes / (region && !region->isOnHost() ? emulatedDevice().dramBytesPerNanosecond()
                                                   : model::hostBytesPerNanosecond);
  }
  return time;
}

struct Enqueuer {
  Context &context;
  const Operations &predecessors;

  OperationPtr add(Task task, double nanoseconds = 0) const {
    OperationPtr operation = scheduler().add(context, std::move(task), predecessors);
    operation->nanoseconds = nanoseconds;
    return operation;
  }

  OperationPtr operator()(KernelWork &kernel) const {
    const std::shared_ptr<Function> function = kernel.function.lock();
    require(function != nullptr, cudaErrorInvalidResourceHandle);
    return scheduler().add(function->module.context, kernelTask(std::move(kernel)), predecessors);
  }
  OperationPtr operator()(CopyWork &copy) const {
    const double nanoseconds = timeToMove(copy.extent, {copy.to, copy.from});
    return add(atOnce([copy = std::move(copy)] { perform(copy); }), nanoseconds);
  }
  OperationPtr operator()(FillWork &fill) const {
    return add(atOnce([fill] { perform(fill); }), timeToMove(fill.extent, {fill.to}));
  }
  OperationPtr operator()(cudaHostNodeParams &host) const {
    return add(hostFunctionTask([host](cudaError_t) { host.fn(host.userData); }));
  }
  OperationPtr operator()(ChildGraphWork &child) const {
    return enqueueGraph(context, *child.graph, predecessors);
  }
  OperationPtr operator()(EmptyWork &) const { return add(nullptr); }
  OperationPtr operator()(EventWaitWork &wait) const {
    return objects().events.at(wait.event).enqueueWait(context, predecessors);
  }
  OperationPtr operator()(EventRecordWork &record) const {
    return objects().events.at(record.event).enqueueRecord(context, predecessors);
  }
  OperationPtr operator()(AllocationWork &work) const { return add(work.allocation->allocationTask()); }
  OperationPtr operator()(FreeWork &work) const { return add(work.allocation->releaseTask()); }
  OperationPtr operator()(ConditionalWork &conditional) const {
    // Bodies are enqueued later, and the program may update them meanwhile.
    return add(conditionalTask(std::get<ConditionalWork>(cloneWork(conditional))));
  }
  OperationPtr operator()(RoutineWork &routine) const {
    const std::shared_ptr<Context> owner = routine.context.lock();
    require(owner != nullptr, cudaErrorInvalidResourceHandle);
    return scheduler().add(
        *owner, atOnce([routine = std::move(routine), &owner = *owner] { perform(routine, owner); }),
        predecessors);
  }
};

} // namespace

cudaGraphNodeType typeOf(const Work &work) {
  constexpr cudaGraphNodeType types[] = {
      cudaGraphNodeTypeKernel,    cudaGraphNodeTypeMemcpy,      cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,      cudaGraphNodeTypeGraph,       cudaGraphNodeTypeEmpty,
      cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,   cudaGraphNodeTypeConditional, cudaGraphNodeTypeKernel};
  static_assert(std::size(types) == std::variant_size_v<Work>);
  return types[work.index()];
}

void requireLiveHandles(const Work &work) {
  if (const auto *kernel = std::get_if<KernelWork>(&work))
    require(!kernel->function.expired(), cudaErrorInvalidResourceHandle);
  else if (const auto *routine = std::get_if<RoutineWork>(&work))
    require(!routine->context.expired(), cudaErrorInvalidResourceHandle);
  else if (const auto *wait = std::get_if<EventWaitWork>(&work))
    objects().events.at(wait->event);
  else if (const auto *record = std::get_if<EventRecordWork>(&work))
    objects().events.at(record->event);
}

OperationPtr enqueue(Context &context, Work work, const Operations &predecessors) {
  return std::visit(Enqueuer{context, predecessors}, work);
}

} // namespace hone::emulator
