#pragma once

// Copies and fills. All are boxes of rows, of which a plain range is the simplest. Whatever makes work throws
// an ApiError if it is wrong.

#include "emulator/api/core/context.h"

namespace hone::emulator {

CopyWork copyOf(Box to, Box from, const cudaExtent &extent, cudaMemcpyKind kind);
CopyWork copyOf(void *to, const void *from, size_t size, cudaMemcpyKind kind);
/// Where an array takes part, its position and the extent count texels.
CopyWork copyOf(const cudaMemcpy3DParms &parameters);
CopyWork copyToSymbol(Context &context, const void *symbol, const void *from, size_t size, size_t offset,
                      cudaMemcpyKind kind);
CopyWork copyFromSymbol(Context &context, void *to, const void *symbol, size_t size, size_t offset,
                        cudaMemcpyKind kind);

/// `position` and `extent` count bytes along a row.
Box boxIn(cudaArray_const_t array, const cudaPos &position, const cudaExtent &extent);

FillWork fillOf(Box to, const cudaExtent &extent, unsigned value, unsigned elementBytes = 1);
FillWork fillOf(const cudaMemsetParams &parameters);

inline bool isEmpty(const cudaExtent &extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

/// A call without a stream uses the default one, and cannot be captured.
using Timing = std::optional<cudaStream_t>;
constexpr Timing synchronous;

/// These wait where CUDA's calls do, which depends on the kinds of memory.
void submit(Context &context, CopyWork copy, Timing timing);
void submit(Context &context, const FillWork &fill, Timing timing);
/// Without a stream, the copy is ordered with the default streams of both sides too.
void submitBetween(Context &context, const ContextHandle &to, const ContextHandle &from, CopyWork copy,
                   Timing timing);

/// They check again, as a graph or a stream's queue may outlive its memory.
void perform(const CopyWork &copy);
void perform(const FillWork &fill);

} // namespace hone::emulator
