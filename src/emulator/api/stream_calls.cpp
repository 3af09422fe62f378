// The runtime's calls for streams, events and graphs.

#include "emulator/api/call.h"

using namespace hone::emulator;

namespace {

constexpr int highestPriority = -5;

void waitFor(Context &context, cudaEvent_t event) {
  require(context.streams.events.at(event).capture.expired(), cudaErrorCapturedEvent);
  context.flushPrinted();
}

} // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
  return runtimeCall([&](Context &context) {
    require(stream && flags <= cudaStreamNonBlocking);
    *stream = context.streams.created.add<cudaStream_t>(std::make_unique<Stream>(
        Stream{.flags = flags, .priority = std::clamp(priority, highestPriority, 0)}));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    if (const auto capture = context.streams.created.at(stream).capture.lock();
        capture && capture->origin == context.streams.created.find(stream))
      context.streams.endCapture(stream);
    context.streams.created.remove(stream);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
  return runtimeCall([&](Context &) {
    if (lowest)
      *lowest = 0;
    if (highest)
      *highest = highestPriority;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  return runtimeCall([&](Context &context) { output(flags) = context.streams.stream(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
  return runtimeCall([&](Context &context) { output(priority) = context.streams.stream(stream).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
  return runtimeCall([&](Context &context) {
    context.streams.stream(stream);
    output(device) = 0;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    context.streams.requireNotCapturing(stream);
    context.flushPrinted();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  return runtimeCall([&](Context &context) {
    require(function != nullptr);
    context.streams.submit(stream, [=, &context] {
      context.flushPrinted();
      function(data);
    });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags) {
  return runtimeCall([&](Context &context) {
    require(callback && flags == 0);
    context.streams.requireNotCapturing(stream);
    context.flushPrinted();
    callback(stream, cudaSuccess, data);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return runtimeCall([&](Context &context) {
    require(event &&
            (flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)) == 0);
    *event = context.streams.events.add<cudaEvent_t>(std::make_unique<Event>(Event{.flags = flags}));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtimeCall([&](Context &context) { context.streams.events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return runtimeCall([&](Context &context) {
    Streams &streams = context.streams;
    Event &recorded = streams.events.at(event);
    recorded.capture =
        flags & cudaEventRecordExternal ? std::weak_ptr<Capture>() : streams.stream(stream).capture;
    if (recorded.capture.expired())
      streams.submit(stream,
                     [&streams, event] { streams.events.at(event).time = std::chrono::steady_clock::now(); });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return runtimeCall([&](Context &context) {
    Stream &waiting = context.streams.stream(stream);
    if (const auto capture = context.streams.events.at(event).capture.lock()) {
      require(waiting.capture.expired() || waiting.capture.lock() == capture, cudaErrorStreamCaptureMerge);
      waiting.capture = capture;
    }
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtimeCall([&](Context &context) { waitFor(context, event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtimeCall([&](Context &context) {
    const Event &first = context.streams.events.at(start), &last = context.streams.events.at(end);
    require(first.time && last.time && !((first.flags | last.flags) & cudaEventDisableTiming),
            cudaErrorInvalidResourceHandle);
    output(milliseconds) = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtimeCall([&](Context &context) { context.streams.beginCapture(stream, mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  return runtimeCall([&](Context &context) {
    output(graph) = nullptr;
    *graph =
        context.streams.graphs.add<cudaGraph_t>(std::make_unique<Graph>(context.streams.endCapture(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  return runtimeCall([&](Context &context) { output(status) = context.streams.captureStatus(stream); });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  return deviceQuery([&] { std::swap(output(mode), thisThread.captureMode); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
  return runtimeCall([&](Context &context) {
    std::vector<Work> &work = context.streams.graphs.at(graph).nodes;
    for (size_t index = 0; nodes && index < output(count); ++index)
      nodes[index] = index < work.size() ? reinterpret_cast<cudaGraphNode_t>(&work[index]) : nullptr;
    output(count) = nodes ? std::min(*count, work.size()) : work.size();
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long) {
  return runtimeCall([&](Context &context) {
    output(executable) = context.streams.executables.add<cudaGraphExec_t>(
        std::make_unique<Graph>(context.streams.graphs.at(graph)));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    for (const Work &node : context.streams.executables.at(executable).nodes)
      if (context.failure == cudaSuccess)
        context.streams.submit(stream, node);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtimeCall([&](Context &context) { context.streams.executables.remove(executable); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtimeCall([&](Context &context) { context.streams.graphs.remove(graph); });
}
