#pragma once

// What can be put in a stream or be a node of a graph. Each has been checked when it was made.

#include "emulator/api/core/routine.h"
#include "emulator/api/core/scheduler.h"

#include <cuda_runtime_api.h>

#include <optional>
#include <variant>

namespace hone::emulator {

class Graph;
class GraphAllocation;
struct Condition;
struct Function;

struct LaunchRequest {
  dim3 grid;
  dim3 block;
  size_t dynamicSharedBytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
  /// In blocks.
  std::optional<ptx::Extent> cluster = std::nullopt;
  bool isInGraph = false;

  /// The runtime's and the driver's launch attributes have one layout.
  void apply(std::span<const cudaLaunchAttribute> attributes);
};

using LaunchAttributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

struct KernelWork {
  /// A graph may outlive the module.
  std::weak_ptr<Function> function;
  /// What the program named it by.
  const void *handle = nullptr;
  LaunchRequest request;
  std::vector<std::byte> arguments;
  LaunchAttributes attributes;
};

/// One side of a copy: rows in slices.
struct Box {
  Box(const void *start, size_t rowPitch)
      : start(static_cast<std::byte *>(const_cast<void *>(start))), rowPitch(rowPitch) {}
  Box(const cudaPitchedPtr &pointer, const cudaPos &position) : Box(pointer.ptr, pointer.pitch) {
    slicePitch = pointer.pitch * pointer.ysize;
    start = row(position.y, position.z) + position.x;
  }

  std::byte *row(size_t y, size_t z) const { return start + y * rowPitch + z * slicePitch; }

  std::byte *start;
  size_t rowPitch;
  size_t slicePitch = 0;
  /// Whether CUDA does not know this memory, nor its bounds.
  bool isPageable = false;
};

struct CopyWork {
  Box to, from;
  /// Its width counts bytes.
  cudaExtent extent;
  /// As the program would read it back from a node.
  cudaMemcpy3DParms parameters;
  /// What `from` points into, if the program may already reuse its own buffer.
  std::shared_ptr<std::vector<std::byte>> staged;
};

struct FillWork {
  Box to;
  /// Its width counts bytes.
  cudaExtent extent;
  unsigned value;
  unsigned elementBytes;
};

struct ChildGraphWork {
  std::shared_ptr<Graph> graph;
};

struct EmptyWork {};

struct EventWaitWork {
  cudaEvent_t event;
};

struct EventRecordWork {
  cudaEvent_t event;
};

struct AllocationWork {
  std::shared_ptr<GraphAllocation> allocation;
};

struct FreeWork {
  std::shared_ptr<GraphAllocation> allocation;
};

struct ConditionalWork {
  std::shared_ptr<Condition> condition;
  cudaGraphConditionalNodeType type;
  std::vector<std::shared_ptr<Graph>> bodies;
};

using Work =
    std::variant<KernelWork, CopyWork, FillWork, cudaHostNodeParams, ChildGraphWork, EmptyWork, EventWaitWork,
                 EventRecordWork, AllocationWork, FreeWork, ConditionalWork, RoutineWork>;

cudaGraphNodeType typeOf(const Work &work);

/// Throws an ApiError if its kernel or event no longer exists.
void requireLiveHandles(const Work &work);

/// Hands the work to the scheduler, and returns its last operation. A kernel runs in its own context.
OperationPtr enqueue(Context &context, Work work, const Operations &predecessors);

} // namespace hone::emulator
