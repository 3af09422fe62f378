#include "emulator/api/core/streams.h"

#include "emulator/api/core/call.h"

namespace hone::emulator {
namespace {

uint64_t lastStreamId = 0, lastCaptureId = 0;

void requireNone(cudaError_t otherwise, const auto &isInTheWay) {
  bool clear = true;
  for (const auto &capture : Capture::all())
    if (isInTheWay(*capture)) {
      capture->isInvalidated = true;
      clear = false;
    }
  require(clear, otherwise);
}

bool involves(const Capture &capture, const Context &context) {
  return std::ranges::any_of(capture.streams,
                             [&](const Stream *stream) { return &stream->context == &context; });
}

/// It takes a share, as the streams' own are cleared.
void dissolve(std::shared_ptr<Capture> capture) { // NOLINT(performance-unnecessary-value-param)
  for (Stream *stream : capture->streams) {
    stream->capture = nullptr;
    stream->captureDependencies.clear();
  }
  capture->graph->isBeingCaptured = false;
  std::erase(Capture::all(), capture);
}

} // namespace

std::vector<std::shared_ptr<Capture>> &Capture::all() {
  static auto &captures = *new std::vector<std::shared_ptr<Capture>>;
  return captures;
}

void Capture::requireSafeToCall() {
  requireNone(cudaErrorStreamCaptureUnsupported, [](const Capture &capture) {
    if (thisThread.captureMode == cudaStreamCaptureModeRelaxed ||
        capture.mode == cudaStreamCaptureModeRelaxed)
      return false;
    return capture.thread == std::this_thread::get_id() ||
           (thisThread.captureMode == cudaStreamCaptureModeGlobal &&
            capture.mode == cudaStreamCaptureModeGlobal);
  });
}

void Capture::require(bool condition, cudaError_t otherwise) {
  isInvalidated |= !condition;
  emulator::require(condition, otherwise);
}

Stream::Stream(Context &context, unsigned flags, int priority)
    : context(context), flags(flags), id(++lastStreamId) {
  attributes[cudaLaunchAttributePriority].priority = priority;
}

Stream::~Stream() {
  if (capture && capture->streams.front() == this)
    dissolve(capture);
  else if (capture)
    std::erase(capture->streams, this);
}

Stream &Stream::at(Context &current, cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (!handle && thisThread.defaultStreamIsPerThread))
    return current.streams.perThread_.try_emplace(std::this_thread::get_id(), current).first->second;
  if (!handle || handle == cudaStreamLegacy)
    return current.streams.legacy_;
  return objects().streams.at(handle);
}

bool Stream::isLegacy() const { return this == &context.streams.legacy_; }

Operations Stream::predecessors() const {
  Operations operations;
  const auto add = [&](const OperationPtr &operation) {
    if (!isFinished(operation))
      operations.push_back(operation);
  };
  add(last_);
  if (isLegacy())
    for (const auto &[stream, operation] : context.streams.sinceLegacy_)
      add(operation);
  else if (isBlocking())
    add(context.streams.legacy_.last_);
  return operations;
}

void Stream::append(const OperationPtr &operation) {
  last_ = operation;
  auto &sinceLegacy = context.streams.sinceLegacy_;
  if (isLegacy()) {
    sinceLegacy.clear();
  } else if (isBlocking()) {
    std::erase_if(sinceLegacy,
                  [&](const auto &entry) { return entry.first != id && isFinished(entry.second); });
    sinceLegacy[id] = operation;
  }
}

void Stream::submit(Work work, bool waits) {
  if (capture) {
    require(!capture->isInvalidated, cudaErrorStreamCaptureInvalidated);
    capture->require(capture->graph->accepts(work), cudaErrorStreamCaptureUnsupported);
    captureDependencies = {{&capture->graph->add(std::move(work), std::move(captureDependencies))}};
    capture->captured.push_back(captureDependencies[0]);
    return;
  }
  requireNotCapturing();
  context.requireHealthy();
  context.queue.noteSubmission();
  const OperationPtr operation = enqueue(context, std::move(work), predecessors());
  append(operation);
  const std::shared_ptr<Context> owner = waits ? context.shared_from_this() : nullptr;
  scheduler().runSubmitted();
  if (waits)
    owner->await({operation});
}

void Stream::submitTask(Task task, bool runsAfterFailure) {
  requireNotCapturing();
  context.requireHealthy();
  const OperationPtr operation = scheduler().add(context, std::move(task), predecessors());
  operation->runsAfterFailure = runsAfterFailure;
  append(operation);
  scheduler().runSubmitted();
}

void Stream::synchronize() {
  requireNotCapturing();
  Capture::requireSafeToCall();
  waitUntil(end());
  context.await(predecessors());
}

bool Stream::isIdle() {
  requireNotCapturing();
  Capture::requireSafeToCall();
  context.flushPrinted();
  context.requireHealthy();
  // A stream with nothing in it does not wait for the legacy stream.
  return (isLegacy() ? predecessors().empty() : isFinished(last_)) && hasPassed(end());
}

double Stream::end() const { return isLegacy() ? context.queue.end() : last_ ? last_->end : 0; }

void Stream::beginCapture(cudaStreamCaptureMode mode, std::shared_ptr<Graph> graph, Edges dependencies) {
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  require(!isLegacy(), cudaErrorStreamCaptureUnsupported);
  require(!capture && !(graph && graph->isBeingCaptured), cudaErrorIllegalState);
  const bool ownsGraph = !graph;
  capture = Capture::all().emplace_back(
      std::make_shared<Capture>(Capture{.streams = {this},
                                        .mode = mode,
                                        .graph = graph ? std::move(graph) : std::make_shared<Graph>(),
                                        .ownsGraph = ownsGraph,
                                        .id = ++lastCaptureId}));
  capture->graph->isBeingCaptured = true;
  captureDependencies = std::move(dependencies);
}

std::shared_ptr<Graph> Stream::endCapture() {
  const std::shared_ptr<Capture> ended = capture;
  require(ended != nullptr, cudaErrorIllegalState);
  ended->require(ended->streams.front() == this, cudaErrorStreamCaptureUnmatched);
  ended->require(ended->mode == cudaStreamCaptureModeRelaxed || ended->thread == std::this_thread::get_id(),
                 cudaErrorStreamCaptureWrongThread);
  std::ranges::copy(captureDependencies, std::back_inserter(ended->dismissed));
  dissolve(ended);
  require(!ended->isInvalidated, cudaErrorStreamCaptureInvalidated);
  const std::vector<bool> joined = nodesLeadingTo(*ended->graph, ended->dismissed);
  for (const Edge &edge : ended->captured)
    require(joined[edge.from->position], cudaErrorStreamCaptureUnjoined);
  if (ended->ownsGraph)
    Graph::ownedByProgram().add(ended->graph);
  return ended->graph;
}

void Stream::joinCapture(const std::shared_ptr<Capture> &joined, const Edges &dependencies) {
  require(!joined->isInvalidated, cudaErrorStreamCaptureInvalidated);
  joined->require(!isLegacy(), cudaErrorStreamCaptureImplicit);
  if (capture && capture != joined) {
    capture->isInvalidated = true;
    joined->require(false, cudaErrorStreamCaptureMerge);
  }
  if (!capture)
    joined->streams.push_back(this);
  capture = joined;
  for (const Edge &edge : dependencies)
    if (std::ranges::count(captureDependencies, edge.from, &Edge::from) == 0)
      captureDependencies.push_back(edge);
}

bool Stream::conflictsWith(const Capture &other) const {
  return isLegacy() && std::ranges::any_of(other.streams, [&](const Stream *stream) {
           return &stream->context == &context && stream->isBlocking();
         });
}

cudaStreamCaptureStatus Stream::captureStatus() const {
  for (const auto &other : Capture::all())
    require(!conflictsWith(*other), cudaErrorStreamCaptureImplicit);
  return !capture                 ? cudaStreamCaptureStatusNone
         : capture->isInvalidated ? cudaStreamCaptureStatusInvalidated
                                  : cudaStreamCaptureStatusActive;
}

void Stream::requireNotCapturing() const {
  if (capture)
    capture->require(false, cudaErrorStreamCaptureUnsupported);
  requireNone(cudaErrorStreamCaptureImplicit, [&](const Capture &other) { return conflictsWith(other); });
}

void Streams::requireNoCapture() const {
  requireNone(cudaErrorStreamCaptureUnsupported,
              [&](const Capture &capture) { return involves(capture, legacy_.context); });
}

void Streams::abandonCaptures() const {
  for (const auto &capture : std::vector(Capture::all()))
    if (involves(*capture, legacy_.context))
      dissolve(capture);
}

} // namespace hone::emulator
