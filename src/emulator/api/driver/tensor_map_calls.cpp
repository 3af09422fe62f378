#include "emulator/api/core/device.h"
#include "emulator/api/driver/driver_call.h"
#include "emulator/machine/tensor_map.h"

#include <cstring>
#include <utility>

namespace hone::emulator {
namespace {

template <class To> To fitted(auto value) {
  require(std::in_range<To>(value));
  return static_cast<To>(value);
}

/// Keeps what `make` gives, unless it breaks a rule.
CUresult store(CUtensorMap *target, const auto &make) {
  return driverCall([&](Context &) {
    require(emulatedDevice().architecture.features.tensorMaps, cudaErrorNotSupported);
    require(target != nullptr && reinterpret_cast<uintptr_t>(target) % TensorMap::alignment == 0);
    const TensorMap map = make();
    require(map.brokenRule().empty());
    std::memcpy(static_cast<void *>(target), &map, sizeof map);
  });
}

/// All but the box.
TensorMap describeTensor(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                         const cuuint64_t *strides, const cuuint32_t *steps, CUtensorMapInterleave interleave,
                         CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                         CUtensorMapFloatOOBfill fill) {
  using enum TensorMap::Element;
  constexpr TensorMap::Element elements[] = {U8,  U16, U32,  S32,        U64,  S64,        F16,
                                             F32, F64, BF16, FlushedF32, TF32, FlushedTF32};
  require(static_cast<size_t>(type) < std::size(elements) && rank >= 1 && rank <= TensorMap::mostDimensions &&
          sizes && (strides || rank == 1) && steps &&
          static_cast<unsigned>(promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  TensorMap map{.address = reinterpret_cast<uint64_t>(address),
                .lastDimension = static_cast<uint8_t>(rank - 1),
                .element = elements[type],
                .interleave = fitted<uint8_t>(static_cast<unsigned>(interleave)),
                .swizzle = fitted<uint8_t>(static_cast<unsigned>(swizzle)),
                .fillsNan = fitted<uint8_t>(static_cast<unsigned>(fill))};
  for (unsigned dimension = 0; dimension < rank; ++dimension) {
    require(sizes[dimension] != 0);
    map.sizes[dimension] = sizes[dimension];
    map.steps[dimension] = fitted<uint8_t>(steps[dimension]);
  }
  std::copy_n(strides, rank - 1, map.strides.begin());
  return map;
}

CUresult encodeTiled(CUtensorMap *target, CUtensorMapDataType type, cuuint32_t rank, void *address,
                     const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                     const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                     CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return store(target, [&] {
    TensorMap map =
        describeTensor(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
    require(box != nullptr);
    std::transform(box, box + rank, map.box.begin(), fitted<uint16_t, cuuint32_t>);
    return map;
  });
}

CUresult encodeIm2col(CUtensorMap *target, CUtensorMapDataType type, cuuint32_t rank, void *address,
                      const cuuint64_t *sizes, const cuuint64_t *strides, const int *lowerCorner,
                      const int *upperCorner, cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *steps,
                      CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                      CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return store(target, [&] {
    TensorMap map =
        describeTensor(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
    require(lowerCorner && upperCorner);
    map.isIm2col = true;
    map.box = {fitted<uint16_t>(channels), fitted<uint16_t>(pixels)};
    for (unsigned axis = 0; axis + 2 < rank; ++axis) {
      map.lowerCorner[axis] = fitted<int16_t>(lowerCorner[axis]);
      map.upperCorner[axis] = fitted<int16_t>(upperCorner[axis]);
    }
    return map;
  });
}

CUresult replaceAddress(CUtensorMap *target, void *address) {
  return store(target, [&] {
    auto map = std::bit_cast<TensorMap>(*target);
    map.address = reinterpret_cast<uint64_t>(address);
    return map;
  });
}

} // namespace

EntryPoints tensorMapEntryPoints() {
  return {DRIVER_CALL(cuTensorMapEncodeTiled, encodeTiled),
          DRIVER_CALL(cuTensorMapEncodeIm2col, encodeIm2col),
          DRIVER_CALL(cuTensorMapReplaceAddress, replaceAddress)};
}

} // namespace hone::emulator
