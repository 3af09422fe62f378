// Copies through tensor maps against the host's element by element, and the driver's checks of a map's arguments.
// ON A GPU: -gencode arch=compute_90a,code=sm_90a
// RUN: nvcc -gencode arch=compute_90a,code=compute_90a -cudart shared %s -o %t.nvcc && %emulate --check %t.nvcc
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -cudart shared %s -o %t && %emulate %t
// RUN: env HONE_SPECIALIZE=eager %emulate %t

#include "Inputs/hopper.cuh"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

constexpr unsigned threads = 32, sharedBytes = 8192, tensorBytes = 1 << 16;

/// The arguments of a map, and of a copy through it. It is im2col's if it has `pixels`.
struct Copy {
  const char *name;
  CUtensorMapDataType type;
  unsigned elementBytes, rank;
  cuuint64_t sizes[5];
  cuuint32_t box[5];
  int start[5];
  unsigned span = 16;
  cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  unsigned pixels = 0;
  int lower[3] = {}, upper[3] = {};
  uint16_t offsets[3] = {};
  /// The bytes of a slice of interleaved channels.
  unsigned slice = 0;
  bool fillsNan = false;
  unsigned sharedOffset = 0;

  unsigned unit() const { return slice != 0 ? slice : elementBytes; }
  /// Rows are padded.
  uint64_t strideOf(unsigned dimension) const {
    return dimension == 0   ? unit()
           : dimension == 1 ? (sizes[0] * unit() / 32 + 1) * 32
                            : strideOf(dimension - 1) * sizes[dimension - 1];
  }

  CUresult encode(CUtensorMap *map, void *tensor) const {
    cuuint64_t strides[4] = {};
    for (unsigned dimension = 1; dimension < std::min(rank, 5U); ++dimension)
      strides[dimension - 1] = strideOf(dimension);
    const auto interleave = CUtensorMapInterleave(slice / 16);
    const auto swizzle = CUtensorMapSwizzle(__builtin_ctz(span / 16));
    const auto fill = CUtensorMapFloatOOBfill(fillsNan);
    return pixels != 0 ? DRIVER(cuTensorMapEncodeIm2col)(map, type, rank, tensor, sizes, strides, lower,
                                                         upper, box[0], pixels, steps, interleave, swizzle,
                                                         CU_TENSOR_MAP_L2_PROMOTION_NONE, fill)
                       : DRIVER(cuTensorMapEncodeTiled)(map, type, rank, tensor, sizes, strides, box, steps,
                                                        interleave, swizzle,
                                                        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
  }

  /// The coordinates of the box's rows, in the order in which they lie in shared memory.
  std::vector<std::array<int, 5>> rows() const {
    std::vector<std::array<int, 5>> all{{}};
    const unsigned last = rank - 1;
    for (unsigned dimension = last; dimension > 0; --dimension) {
      const bool isSpatial = pixels != 0 && dimension != last;
      const int first = isSpatial ? lower[dimension - 1] : start[dimension];
      const int past = isSpatial ? sizes[dimension] + upper[dimension - 1]
                                 : first + (pixels != 0 ? pixels + 1 : box[dimension]);
      std::vector<std::array<int, 5>> longer;
      for (std::array<int, 5> row : all)
        for (row[dimension] = first; row[dimension] < past; row[dimension] += steps[dimension])
          longer.push_back(row);
      all = longer;
    }
    if (pixels == 0)
      return all;
    const auto first = std::find_if(all.begin(), all.end(), [&](const auto &row) {
      return std::equal(start + 1, start + rank, &row[1]);
    });
    all = {first, first + pixels};
    for (auto &row : all)
      for (unsigned dimension = 1; dimension < last; ++dimension)
        row[dimension] += offsets[dimension - 1];
    return all;
  }

  /// Calls `visit(shared, global)` with the offsets of each byte of the box; -1 for one outside the tensor.
  template <class Visit> void forEachByte(Visit visit) const {
    const unsigned step = slice != 0 ? steps[0] : 1, rowBytes = (box[0] + step - 1) / step * unit();
    unsigned shared = sharedOffset;
    for (std::array<int, 5> place : rows()) {
      for (unsigned byte = 0; byte < rowBytes; ++byte) {
        place[0] = start[0] + byte / unit() * step;
        int64_t global = byte % unit();
        for (unsigned dimension = 0; dimension < rank && global >= 0; ++dimension)
          global = uint64_t(place[dimension]) < sizes[dimension]
                       ? global + place[dimension] * strideOf(dimension)
                       : -1;
        visit(swizzle(shared + byte, span), global);
      }
      shared += slice != 0 ? rowBytes : std::max(rowBytes, span);
    }
  }
};

enum Action { load, store, add, maximum };

#define OPERANDS                                                                                             \
  ::"r"(address), "l"(map), "r"(sharedAddress(&barrier)), "r"(copy.start[0]), "r"(copy.start[1]),            \
      "r"(copy.start[2]), "r"(copy.start[3]), "r"(copy.start[4]), "h"(copy.offsets[0]),                      \
      "h"(copy.offsets[1]), "h"(copy.offsets[2]) : "memory"
#define LOAD(rank, mode, at, offsets)                                                                        \
  asm volatile("cp.async.bulk.prefetch.tensor." #rank "d.L2.global." mode " [%1, {" at "}]" offsets ";"      \
               "cp.async.bulk.tensor." #rank "d.shared::cluster.global." mode                                \
               ".mbarrier::complete_tx::bytes [%0], [%1, {" at "}], [%2]" offsets ";" OPERANDS)
#define STORE(kind, rank, mode, at)                                                                          \
  asm volatile("cp." kind ".bulk.tensor." #rank "d.global.shared::cta." mode ".bulk_group [%1, {" at         \
               "}], [%0];" OPERANDS)
#define IN_TILES(rank, at)                                                                                   \
  case rank:                                                                                                 \
    if (action == load)                                                                                      \
      LOAD(rank, "tile", at, "");                                                                            \
    else if (action == store)                                                                                \
      STORE("async", rank, "tile", at);                                                                      \
    else if (action == add)                                                                                  \
      STORE("reduce.async", rank, "add.tile", at);                                                           \
    else                                                                                                     \
      STORE("reduce.async", rank, "max.tile", at);                                                           \
    break;
#define IN_COLUMNS(rank, at, offsets)                                                                        \
  case -rank:                                                                                                \
    if (action == load)                                                                                      \
      LOAD(rank, "im2col", at, ", {" offsets "}");                                                           \
    else                                                                                                     \
      STORE("async", rank, "im2col_no_offs", at);                                                            \
    break;

/// Shared memory starts as `image`, and ends there. A load has `bytes`.
__device__ void run(const CUtensorMap *map, const Copy &copy, Action action, unsigned bytes,
                    uint32_t *image) {
  __shared__ alignas(1024) uint32_t shared[sharedBytes / 4];
  __shared__ Barrier barrier;
  for (unsigned index = threadIdx.x; index < sharedBytes / 4; index += threads)
    shared[index] = image[index];
  if (threadIdx.x == 0)
    barrier.initialize(1);
  fenceProxies();
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned address = sharedAddress(shared) + copy.sharedOffset;
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
    barrier.arriveAndExpect(action == load ? bytes : 0);
    switch (copy.pixels != 0 ? -int(copy.rank) : int(copy.rank)) {
      IN_TILES(1, "%3")
      IN_TILES(2, "%3, %4")
      IN_TILES(3, "%3, %4, %5")
      IN_TILES(4, "%3, %4, %5, %6")
      IN_TILES(5, "%3, %4, %5, %6, %7")
      IN_COLUMNS(3, "%3, %4, %5", "%8")
      IN_COLUMNS(4, "%3, %4, %5, %6", "%8, %9")
      IN_COLUMNS(5, "%3, %4, %5, %6, %7", "%8, %9, %10")
    }
    awaitStores();
  }
  // A copy of another size would leave the barrier shut, and must not hang a GPU.
  unsigned passed = 0;
  for (int tries = 0; tries < 1000 && !passed; ++tries)
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, 100000; selp.b32 %0, 1, 0, p; }"
        : "=r"(passed)
        : "r"(sharedAddress(&barrier))
        : "memory");
  for (unsigned index = threadIdx.x; index < sharedBytes / 4; index += threads)
    image[index] = passed ? shared[index] : 0;
}

__constant__ CUtensorMap constantMap;
__device__ CUtensorMap globalMap;

__global__ void throughParameter(const __grid_constant__ CUtensorMap map, Copy copy, Action action,
                                 unsigned bytes, uint32_t *image) {
  run(&map, copy, action, bytes, image);
}

__global__ void throughConstant(Copy copy, unsigned bytes, uint32_t *image) {
  run(&constantMap, copy, load, bytes, image);
}

/// Sets every field of a map of 16-bit elements in two dimensions, starting from zeros.
__global__ void throughOwnMap(void *tensor, uint64_t stride, Copy copy, unsigned bytes, uint32_t *image) {
  __shared__ alignas(128) uint32_t map[threads];
  map[threadIdx.x] = 0;
  __syncwarp();
#define REPLACE(field, type, operands)                                                                       \
  "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " operands ";"
  if (threadIdx.x == 0)
    asm volatile(REPLACE("global_address", "b64", "%1") REPLACE("rank", "b32", "1")
                     REPLACE("global_stride", "b64", "0, %2") REPLACE("global_dim", "b32", "0, %3")
                         REPLACE("global_dim", "b32", "1, %4") REPLACE("box_dim", "b32", "0, %5")
                             REPLACE("box_dim", "b32", "1, %6") REPLACE("element_stride", "b32", "0, 1")
                                 REPLACE("element_stride", "b32", "1, 1") REPLACE("elemtype", "b32", "10")
                                     REPLACE("interleave_layout", "b32", "0")
                                         REPLACE("swizzle_mode", "b32", "2")
                                             REPLACE("fill_mode", "b32", "0")::"r"(sharedAddress(map)),
                 "l"(tensor), "l"(stride), "r"(unsigned(copy.sizes[0])), "r"(unsigned(copy.sizes[1])),
                 "r"(copy.box[0]), "r"(copy.box[1])
                 : "memory");
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], "
      "128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%2], 128;" ::"l"(__cvta_generic_to_global(&globalMap)),
      "r"(sharedAddress(map)), "l"(&globalMap)
      : "memory");
  run(&globalMap, copy, load, bytes, image);
}

unsigned char *tensor, *image;
int failures = 0;

/// `launch(bytes)` must do the action.
template <class Launch> void check(const Copy &copy, Action action, Launch launch) {
  std::generate_n(tensor, tensorBytes, lrand48);
  std::generate_n(image, sharedBytes, lrand48);
  std::vector<unsigned char> rightTensor(tensor, tensor + tensorBytes),
      rightImage(image, image + sharedBytes);
  unsigned bytes = 0;
  copy.forEachByte([&](unsigned shared, int64_t global) {
    ++bytes;
    if (action == load)
      rightImage.at(shared) = global < 0 ? 0 : rightTensor.at(global);
    else if (global >= 0 && action == store)
      rightTensor.at(global) = image[shared];
    else if (global >= 0 && global % 4 == 0) {
      int32_t &old = reinterpret_cast<int32_t &>(rightTensor.at(global)),
              given = reinterpret_cast<int32_t &>(image[shared]);
      old = action == add ? uint32_t(old) + given : std::max(old, given);
    }
  });
  launch(bytes);
  finish();
  if (!std::equal(image, image + sharedBytes, rightImage.begin()) ||
      !std::equal(tensor, tensor + tensorBytes, rightTensor.begin())) {
    std::fprintf(stderr, "wrong, in action %d: %s\n", action, copy.name);
    ++failures;
  }
}

uint32_t *words(unsigned char *bytes) { return reinterpret_cast<uint32_t *>(bytes); }

void check(const Copy &copy, std::initializer_list<Action> actions = {load, store}) {
  CUtensorMap map;
  EXPECT(copy.encode(&map, tensor) == CUDA_SUCCESS);
  for (const Action action : actions)
    check(copy, action,
          [&](unsigned bytes) { throughParameter<<<1, threads>>>(map, copy, action, bytes, words(image)); });
}

constexpr auto u8 = CU_TENSOR_MAP_DATA_TYPE_UINT8, bf16 = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
               s32 = CU_TENSOR_MAP_DATA_TYPE_INT32, f64 = CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
constexpr Copy matrix{"a swizzle of 64 bytes", bf16, 2, 2, {56, 20}, {32, 12}, {32, 11}, 64};
constexpr Copy images{"im2col in four dimensions",
                      bf16,
                      2,
                      4,
                      {40, 7, 5, 2},
                      {32},
                      {16, 3, 1, 0},
                      64,
                      {1, 2, 1, 1, 1},
                      40,
                      {-1, -1},
                      {-1, 0},
                      {2, 1}};

template <class Change> Copy with(Copy copy, Change change) {
  change(copy);
  return copy;
}

void checkTiles() {
  check({"one dimension", f64, 8, 1, {100}, {64}, {50}});
  check({"every edge", u8, 1, 2, {37, 5}, {64, 8}, {-16, -2}}, {load});
  check({"a swizzle of 32 bytes", s32, 4, 3, {12, 9, 4}, {8, 5, 3}, {8, 6, 2}, 32},
        {load, store, add, maximum});
  check(matrix);
  check({"a swizzle of 128 bytes", bf16, 2, 4, {80, 6, 3, 4}, {64, 4, 2, 3}, {24, 3, 1, 2}, 128});
  check(
      {"element strides", s32, 4, 5, {8, 9, 4, 7, 3}, {4, 7, 2, 5, 2}, {4, 1, 1, 2, 1}, 16, {1, 3, 1, 2, 1}});
  check(with(matrix, [](Copy &copy) { copy.name = "a swizzle off its boundary", copy.sharedOffset = 384; }));
  check(with(matrix, [](Copy &copy) { copy.name = "a box narrower than its swizzle", copy.span = 128; }),
        {load});
}

void checkInterleaved() {
  const Copy slices{"slices of 16 bytes", bf16, 2, 4, {10, 6, 3, 2}, {8, 3, 2, 1}, {4, 2, 1, 1}};
  check(with(slices, [](Copy &copy) { copy.slice = 16; }));
  check(with(slices,
             [](Copy &copy) {
               copy.name = "slices of 32 bytes", copy.slice = copy.span = 32, copy.steps[0] = 2;
             }),
        {load});
}

void checkColumns() {
  check({"im2col in three dimensions", s32, 4, 3, {8, 10, 3}, {8}, {0, 4, 1}, 16, {1, 1, 1, 1, 1}, 24});
  check(images, {load});
  check({"im2col in five dimensions",
         u8,
         1,
         5,
         {16, 4, 3, 5, 2},
         {16},
         {0, 1, 0, 2, 0},
         16,
         {1, 1, 1, 2, 1},
         50,
         {-1, 0, -2},
         {0, -1, 1},
         {1, 0, 2}},
        {load});
}

void checkOtherMaps() {
  CUtensorMap map;
  EXPECT(matrix.encode(&map, image) == CUDA_SUCCESS &&
         DRIVER(cuTensorMapReplaceAddress)(&map, tensor) == CUDA_SUCCESS);
  EXPECT(cudaMemcpyToSymbol(constantMap, &map, sizeof map) == cudaSuccess);
  check(matrix, load, [](unsigned bytes) { throughConstant<<<1, threads>>>(matrix, bytes, words(image)); });
  check(matrix, load, [](unsigned bytes) {
    throughOwnMap<<<1, threads>>>(tensor, matrix.strideOf(1), matrix, bytes, words(image));
  });
}

void checkFloats() {
  Copy copy{"", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, 1, {4}, {8}, {0}};
  copy.fillsNan = true;
  const float values[] = {1 + 0x1p-10F, 1 + 0x1p-12F, 1 + 0x3p-12F, -3};
  std::memcpy(tensor, values, sizeof values);
  CUtensorMap map;
  EXPECT(copy.encode(&map, tensor) == CUDA_SUCCESS);
  throughParameter<<<1, threads>>>(map, copy, load, 32, words(image));
  finish();
  const float *loaded = reinterpret_cast<float *>(image), *sums = reinterpret_cast<float *>(tensor);
  EXPECT(loaded[0] == values[0] && loaded[1] == 1 && loaded[2] == values[0] && loaded[3] == -3 &&
         std::isnan(loaded[4]));
  copy.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  EXPECT(copy.encode(&map, tensor) == CUDA_SUCCESS);
  throughParameter<<<1, threads>>>(map, copy, add, 0, words(image));
  finish();
  EXPECT(sums[1] == 2 + 0x1p-12F && sums[3] == -6);
}

void checkArguments() {
  CUtensorMap map;
  const auto isRefused = [&](const Copy &copy, void (*change)(Copy &)) {
    return with(copy, change).encode(&map, tensor) == CUDA_ERROR_INVALID_VALUE;
  };
  EXPECT(matrix.encode(&map, tensor + 8) == CUDA_ERROR_INVALID_VALUE);
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.rank = 0; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.rank = 6; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.sizes[1] = 0; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.sizes[1] = (1ULL << 32) + 1; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.box[0] = 12; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.box[1] = 257; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.steps[1] = 9; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.span = 32; }));
  EXPECT(isRefused(matrix, [](Copy &copy) { copy.slice = 16; }));
  EXPECT(isRefused(matrix,
                   [](Copy &copy) { copy.type = CU_TENSOR_MAP_DATA_TYPE_UINT16, copy.fillsNan = true; }));
  EXPECT(isRefused(images, [](Copy &copy) { copy.lower[0] = -129; }));
  EXPECT(isRefused(images, [](Copy &copy) { copy.pixels = 1025; }));
  EXPECT(matrix.encode(&map, tensor) == CUDA_SUCCESS &&
         DRIVER(cuTensorMapReplaceAddress)(&map, tensor + 8) == CUDA_ERROR_INVALID_VALUE);
}

int main() {
  skipUnlessHopper();
  tensor = managed<unsigned char>(tensorBytes);
  image = managed<unsigned char>(sharedBytes);
  checkTiles();
  checkColumns();
  checkOtherMaps();
  checkFloats();
  checkArguments();
  checkInterleaved();
  return failures != 0;
}
