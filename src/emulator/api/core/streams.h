#pragma once

#include "emulator/api/core/graph.h"

namespace hone::emulator {

class Stream;

/// Streams whose work goes into a graph.
struct Capture {
  /// All that are under way, in any context.
  static std::vector<std::shared_ptr<Capture>> &all();
  /// For calls such as cudaMalloc, which only the relaxed mode allows. Fails, and spoils the captures in its
  /// way.
  static void requireSafeToCall();

  /// Spoils the capture unless the condition holds.
  void require(bool condition, cudaError_t otherwise);

  /// The first is where it began, and must end.
  std::vector<Stream *> streams;
  cudaStreamCaptureMode mode;
  std::shared_ptr<Graph> graph;
  /// Whether the graph was made for it.
  bool ownsGraph;
  uint64_t id;
  std::thread::id thread = std::this_thread::get_id();
  /// The captured nodes, and those of them that the program has chosen not to wait for.
  Edges captured, dismissed;
  bool isInvalidated = false;
};

/// A cudaStream_t points to one.
class Stream {
public:
  explicit Stream(Context &context, unsigned flags = cudaStreamDefault, int priority = 0);
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream();

  /// Knows the null, legacy and per-thread handles too, as streams of `current`.
  static Stream &at(Context &current, cudaStream_t handle);

  // The first three may let go of the lock, after which the stream may be gone.

  /// Captures the work, or else runs it as far as it gets. If it `waits`, it gives the context's error.
  void submit(Work work, bool waits = false);
  /// For what cannot be captured.
  void submitTask(Task task, bool runsAfterFailure = false);
  /// Gives the context's error.
  void synchronize();
  bool isIdle();

  void beginCapture(cudaStreamCaptureMode mode, std::shared_ptr<Graph> graph = nullptr,
                    Edges dependencies = {});
  std::shared_ptr<Graph> endCapture();
  /// Makes the stream part of the capture, and its next node depend on those nodes too.
  void joinCapture(const std::shared_ptr<Capture> &joined, const Edges &dependencies);
  cudaStreamCaptureStatus captureStatus() const;
  /// Fails, and spoils the capture, if one is in the way.
  void requireNotCapturing() const;

  /// What the next operation must wait for.
  Operations predecessors() const;
  void append(const OperationPtr &operation);

  Context &context;
  const unsigned flags;
  const uint64_t id;
  LaunchAttributes attributes;
  std::shared_ptr<Capture> capture;
  /// What the next captured node will depend on.
  Edges captureDependencies;
  /// The same in the arrays that the program has been given.
  std::vector<cudaGraphNode_t> dependencyHandles;
  std::vector<cudaGraphEdgeData> dependencyData;

private:
  bool isLegacy() const;
  /// On the timeline of a busy device.
  double end() const;
  bool isBlocking() const { return (flags & cudaStreamNonBlocking) == 0; }
  bool conflictsWith(const Capture &other) const;

  OperationPtr last_;
};

/// The streams that a context has without asking.
class Streams {
public:
  explicit Streams(Context &context) : legacy_(context) {}

  /// Fails, and spoils the captures, if there are any in this context.
  void requireNoCapture() const;
  void abandonCaptures() const;

private:
  friend class Stream;

  Stream legacy_;
  std::map<std::thread::id, Stream> perThread_;
  /// The last operation of each blocking stream since the legacy stream's, by the stream's id.
  std::map<uint64_t, OperationPtr> sinceLegacy_;
};

} // namespace hone::emulator
