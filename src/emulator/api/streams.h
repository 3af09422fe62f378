#pragma once

#include "emulator/api/handles.h"

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <thread>

namespace hone::emulator {

using Work = std::function<void()>;

/// Captured work, in the order it was issued, which respects every dependency.
struct Graph {
  std::vector<Work> nodes;
};

struct Stream;

struct Capture {
  const Stream *origin;
  cudaStreamCaptureMode mode;

  std::thread::id thread = std::this_thread::get_id();
  Graph graph;
  bool invalidated = false;
};

struct Stream {
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  /// It expires when the capture ends.
  std::weak_ptr<Capture> capture;
};

struct Event {
  unsigned flags = cudaEventDefault;
  std::optional<std::chrono::steady_clock::time_point> time;
  std::weak_ptr<Capture> capture;
};

/// A context's streams, events and graphs.
class Streams {
public:
  /// Knows the null, legacy and per-thread handles too.
  Stream &stream(cudaStream_t handle);

  /// Does the work now, or adds it to the stream's capture.
  void submit(cudaStream_t handle, Work work);

  void beginCapture(cudaStream_t handle, cudaStreamCaptureMode mode);
  Graph endCapture(cudaStream_t handle);
  cudaStreamCaptureStatus captureStatus(cudaStream_t handle);

  // Each of these fails, and spoils the capture, if one is in its way.

  /// For calls such as cudaMalloc, which the relaxed capture mode allows.
  void requireSafeToCall();
  void requireNoCapture();
  void requireNotCapturing(cudaStream_t handle);

  Handles<Stream> created;
  Handles<Event> events;
  Handles<Graph> graphs, executables;

private:
  void requireNone(cudaError_t otherwise, const std::function<bool(const Capture &)> &isInTheWay);
  static bool blocksLegacyStream(const Capture &capture) {
    return !(capture.origin->flags & cudaStreamNonBlocking);
  }

  Stream legacy_;
  std::map<std::thread::id, Stream> perThread_;
  std::list<std::shared_ptr<Capture>> captures_;
};

} // namespace hone::emulator
