// The runtime's calls for streams and their capture, events and host functions.

#include "emulator/api/core/call.h"
#include "emulator/api/core/device.h"
#include "emulator/api/core/host_functions.h"

using namespace hone::emulator;

namespace {

constexpr int highestPriority = -5;

cudaError_t withStream(cudaStream_t handle, const auto &action) {
  return runtimeCall([&](Context &context) { action(Stream::at(context, handle)); });
}

cudaError_t withEvent(cudaEvent_t handle, const auto &action) {
  return runtimeCall([&](Context &) { action(objects().events.at(handle)); });
}

void requireStreamAttribute(cudaStreamAttrID attribute) {
  constexpr cudaStreamAttrID known[] = {
      cudaStreamAttributeAccessPolicyWindow, cudaStreamAttributeSynchronizationPolicy,
      cudaStreamAttributeMemSyncDomainMap, cudaStreamAttributeMemSyncDomain, cudaStreamAttributePriority};
  require(std::ranges::count(known, attribute) != 0);
}

} // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  return runtimeCall([&](Context &context) {
    require(stream && flags <= cudaStreamNonBlocking);
    *stream = objects().streams.add<cudaStream_t>(
        std::make_shared<Stream>(context, flags, std::clamp(priority, highestPriority, 0)));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtimeCall([&](Context &) { objects().streams.remove(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
  return runtimeCall([&](Context &) {
    giveIfWanted(lowest, 0);
    giveIfWanted(highest, highestPriority);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *flags) {
  return withStream(handle, [&](Stream &stream) { output(flags) = stream.flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int *priority) {
  return withStream(handle, [&](Stream &stream) {
    output(priority) = stream.attributes[cudaStreamAttributePriority].priority;
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int *device) {
  return withStream(handle, [&](Stream &stream) { output(device) = stream.context.device; });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long *id) {
  return withStream(handle, [&](Stream &stream) { output(id) = stream.id; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue *given) {
  return withStream(handle, [&](Stream &stream) {
    requireStreamAttribute(attribute);
    cudaStreamAttrValue value = output(given);
    if (const cudaAccessPolicyWindow &window = value.accessPolicyWindow;
        attribute == cudaStreamAttributeAccessPolicyWindow)
      require(std::cmp_less_equal(window.num_bytes, deviceProperties().accessPolicyMaxWindowSize) &&
              window.hitRatio >= 0 && window.hitRatio <= 1 &&
              window.missProp != cudaAccessPropertyPersisting);
    if (attribute == cudaStreamAttributePriority)
      value.priority = std::clamp(value.priority, highestPriority, 0);
    stream.attributes[attribute] = value;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue *value) {
  return withStream(handle, [&](Stream &stream) {
    requireStreamAttribute(attribute);
    output(value) = stream.attributes[attribute];
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return runtimeCall([&](Context &context) {
    require(&Stream::at(context, to).context == &Stream::at(context, from).context);
    Stream::at(context, to).attributes = Stream::at(context, from).attributes;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return withStream(handle, [](Stream &stream) { stream.synchronize(); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return withStream(handle, [](Stream &stream) { require(stream.isIdle(), cudaErrorNotReady); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void *data) {
  return withStream(handle, [&](Stream &stream) {
    require(function != nullptr);
    stream.submit(cudaHostNodeParams{function, data});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void *data,
                                  unsigned flags) {
  return withStream(handle, [&](Stream &stream) {
    require(callback && flags == 0);
    stream.submitTask(hostFunctionTask([=](cudaError_t status) { callback(handle, status, data); }), true);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return runtimeCall([&](Context &context) {
    require(event != nullptr);
    *event = objects().events.add<cudaEvent_t>(std::make_shared<Event>(context, flags));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtimeCall([&](Context &) { objects().events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return withStream(handle, [&](Stream &stream) {
    require(flags <= cudaEventRecordExternal);
    objects().events.at(event).record(stream, flags == cudaEventRecordExternal);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return withStream(handle, [&](Stream &stream) {
    require(flags <= cudaEventWaitExternal);
    objects().events.at(event).makeWait(stream, flags == cudaEventWaitExternal);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return withEvent(handle, [](Event &event) { event.synchronize(); });
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return withEvent(handle, [](Event &event) { require(event.isComplete(), cudaErrorNotReady); });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return withEvent(start, [&](Event &first) {
    require(milliseconds != nullptr);
    *milliseconds = Event::millisecondsBetween(first, objects().events.at(end));
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return withStream(handle, [&](Stream &stream) { stream.beginCapture(mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t target,
                                          const cudaGraphNode_t *dependencies, const cudaGraphEdgeData *data,
                                          size_t count, cudaStreamCaptureMode mode) {
  return withStream(handle, [&](Stream &stream) {
    Graph &graph = Graph::at(target);
    stream.beginCapture(mode, graph.shared_from_this(), graph.edgesFrom(dependencies, data, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *graph) {
  return withStream(handle, [&](Stream &stream) {
    giveIfWanted(graph, nullptr);
    giveIfWanted(graph, stream.endCapture()->as<cudaGraph_t>());
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus *status) {
  return withStream(handle, [&](Stream &stream) { output(status) = stream.captureStatus(); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **dependencies, const cudaGraphEdgeData **data,
                                     size_t *count) {
  return withStream(handle, [&](Stream &stream) {
    require(dependencies || !data);
    output(status) = stream.captureStatus();
    if (*status != cudaStreamCaptureStatusActive)
      return;
    require(!dependencies || data || std::ranges::all_of(stream.captureDependencies, &Edge::isPlain),
            cudaErrorLossyQuery);
    stream.dependencyHandles.clear();
    stream.dependencyData.clear();
    for (const Edge &edge : stream.captureDependencies) {
      stream.dependencyHandles.push_back(edge.from->as<cudaGraphNode_t>());
      stream.dependencyData.push_back(edge.data);
    }
    giveIfWanted(id, stream.capture->id);
    giveIfWanted(graph, stream.capture->graph->as<cudaGraph_t>());
    giveIfWanted(dependencies, stream.dependencyHandles.data());
    giveIfWanted(data, stream.dependencyData.data());
    giveIfWanted(count, stream.captureDependencies.size());
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t *dependencies,
                                                const cudaGraphEdgeData *data, size_t count, unsigned flags) {
  return withStream(handle, [&](Stream &stream) {
    require(flags <= cudaStreamSetCaptureDependencies);
    require(stream.capture != nullptr, cudaErrorIllegalState);
    const Edges edges = stream.capture->graph->edgesFrom(dependencies, data, count);
    if (flags == cudaStreamSetCaptureDependencies)
      std::ranges::copy(std::exchange(stream.captureDependencies, {}),
                        std::back_inserter(stream.capture->dismissed));
    stream.joinCapture(stream.capture, edges);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  return deviceQuery([&] {
    require(static_cast<unsigned>(output(mode)) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, thisThread.captureMode);
  });
}
