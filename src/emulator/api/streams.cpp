#include "emulator/api/streams.h"

#include "emulator/api/call.h"

namespace hone::emulator {

Stream &Streams::stream(cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (!handle && thisThread.defaultStreamIsPerThread))
    return perThread_[std::this_thread::get_id()];
  return !handle || handle == cudaStreamLegacy ? legacy_ : created.at(handle);
}

void Streams::submit(cudaStream_t handle, Work work) {
  if (const std::shared_ptr<Capture> capture = stream(handle).capture.lock()) {
    require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
    capture->graph.nodes.push_back(std::move(work));
  } else {
    requireNotCapturing(handle);
    work();
  }
}

void Streams::beginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  Stream &origin = stream(handle);
  require(&origin != &legacy_, cudaErrorStreamCaptureUnsupported);
  require(origin.capture.expired(), cudaErrorIllegalState);
  origin.capture =
      captures_.emplace_back(std::make_shared<Capture>(Capture{.origin = &origin, .mode = mode}));
}

Graph Streams::endCapture(cudaStream_t handle) {
  const Stream &origin = stream(handle);
  const std::shared_ptr<Capture> capture = origin.capture.lock();
  require(capture != nullptr, cudaErrorIllegalState);
  require(capture->origin == &origin, cudaErrorStreamCaptureUnmatched);
  require(capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);
  captures_.remove(capture);
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  return std::move(capture->graph);
}

cudaStreamCaptureStatus Streams::captureStatus(cudaStream_t handle) {
  const Stream &queried = stream(handle);
  if (&queried == &legacy_)
    for (const auto &capture : captures_)
      require(!blocksLegacyStream(*capture), cudaErrorStreamCaptureImplicit);
  const std::shared_ptr<Capture> capture = queried.capture.lock();
  return !capture               ? cudaStreamCaptureStatusNone
         : capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                : cudaStreamCaptureStatusActive;
}

void Streams::requireNone(cudaError_t otherwise, const std::function<bool(const Capture &)> &isInTheWay) {
  bool clear = true;
  for (const auto &capture : captures_)
    if (isInTheWay(*capture)) {
      capture->invalidated = true;
      clear = false;
    }
  require(clear, otherwise);
}

void Streams::requireSafeToCall() {
  requireNone(cudaErrorStreamCaptureUnsupported, [](const Capture &capture) {
    if (thisThread.captureMode == cudaStreamCaptureModeRelaxed ||
        capture.mode == cudaStreamCaptureModeRelaxed)
      return false;
    return capture.thread == std::this_thread::get_id() ||
           (thisThread.captureMode == cudaStreamCaptureModeGlobal &&
            capture.mode == cudaStreamCaptureModeGlobal);
  });
}

void Streams::requireNoCapture() {
  requireNone(cudaErrorStreamCaptureUnsupported, [](const Capture &) { return true; });
}

void Streams::requireNotCapturing(cudaStream_t handle) {
  const Stream &used = stream(handle);
  if (&used == &legacy_)
    requireNone(cudaErrorStreamCaptureImplicit, blocksLegacyStream);
  else
    requireNone(cudaErrorStreamCaptureUnsupported,
                [&](const Capture &capture) { return used.capture.lock().get() == &capture; });
}

} // namespace hone::emulator
