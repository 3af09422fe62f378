// Textures and surfaces, with values worked out from the programming guide's formulas.
// RUN: nvcc -cudart shared %s -o %t.nvcc && %emulate %t.nvcc
// RUN: honecc -cudart shared %s -o %t && %emulate %t
// RUN: not %emulate %t -- outside 2>&1 | FileCheck %s
// CHECK: an access to a surface is out of bounds

#include "Inputs/managed.cuh"

#include <initializer_list>

template <class T> cudaArray_t fill(cudaArray_t array, cudaExtent extent, std::initializer_list<T> texels) {
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<T *>(texels.begin()), extent.width * sizeof(T), extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = {extent.width, extent.height, extent.depth ? extent.depth : 1};
  copy.kind = cudaMemcpyHostToDevice;
  EXPECT(cudaMemcpy3D(&copy) == cudaSuccess);
  return array;
}

template <class T>
cudaResourceDesc arrayOf(cudaExtent extent, std::initializer_list<T> texels, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  EXPECT(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags) == cudaSuccess);
  fill(resource.res.array.array, extent, texels);
  return resource;
}

cudaTextureObject_t textureOf(const cudaResourceDesc &resource, const cudaTextureDesc &sampler = {}) {
  cudaTextureObject_t texture = 0;
  EXPECT(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr) == cudaSuccess);
  return texture;
}

struct Objects {
  cudaTextureObject_t point, linear, wrapped, bytes, volume, layers, cube, mipmap, flat;
  cudaSurfaceObject_t surface;
};

__global__ void read(Objects o, float *out) {
  bool resident = false;
  const float4 corners = tex2Dgather<float4>(o.point, 1, 1, &resident);
  const float values[] = {
      tex2D<float>(o.point, 1.9f, 0.1f),
      tex2D<float>(o.point, -5, 7),
      tex2D<float>(o.linear, 0.75f, 1),
      tex2D<float>(o.linear, 0, 0.5f),
      tex2D<float>(o.wrapped, 1.25f, 1.25f),
      tex2D<float2>(o.bytes, 0, 0).x,
      tex2D<float2>(o.bytes, 0, 0).y,
      float(tex3D<short>(o.volume, 1, 0, 1)),
      tex2DLayered<float>(o.layers, 0, 0, 1),
      texCubemap<float>(o.cube, 0.1f, -1, 0.2f),
      tex2DLod<float>(o.mipmap, 0.25f, 0.25f, 0.5f),
      tex2DGrad<float>(o.mipmap, 0.25f, 0.25f, {1, 0}, {0, 0.5f}),
      float(tex1Dfetch<int>(o.flat, 1)),
      float(tex1Dfetch<int>(o.flat, 2)),
      1000 * corners.x + 100 * corners.y + 10 * corners.z + corners.w * resident,
      surf2Dread<float>(o.surface, 40, 0, cudaBoundaryModeClamp),
      surf2Dread<float>(o.surface, 40, 0, cudaBoundaryModeZero),
  };
  for (const float value : values)
    *out++ = value;
}

__global__ void write(cudaSurfaceObject_t surface, int row) { surf2Dwrite(float2{8, 9}, surface, 0, row); }

/// CUDA C++ has no functions for these instructions.
__global__ void askAndReduce(cudaTextureObject_t texture, cudaSurfaceObject_t surface, int *out) {
  asm("txq.height.b32 %0, [%1];" : "=r"(out[0]) : "l"(texture));
  asm("suq.width.b32 %0, [%1];" : "=r"(out[1]) : "l"(surface));
  asm volatile("sured.b.add.2d.s32.trap [%0, {%1, %2}], %3;" ::"l"(surface), "r"(4), "r"(0),
               "r"(threadIdx.x));
  asm volatile("sured.b.min.2d.s32.trap [%0, {%1, %2}], %3;" ::"l"(surface), "r"(8), "r"(0),
               "r"(-threadIdx.x));
}

int main(int count, char **) {
  Objects o;
  const cudaResourceDesc square = arrayOf<float>({2, 2}, {1, 2, 3, 4}, cudaArraySurfaceLoadStore);
  o.point = textureOf(square, {{cudaAddressModeClamp, cudaAddressModeClamp}});
  o.linear = textureOf(square, {{cudaAddressModeBorder, cudaAddressModeBorder}, cudaFilterModeLinear});
  cudaTextureDesc normalized{{cudaAddressModeWrap, cudaAddressModeMirror}};
  normalized.normalizedCoords = true;
  o.wrapped = textureOf(square, normalized);
  o.bytes = textureOf(arrayOf<char2>({1, 1}, {{-128, 127}}), {{}, {}, cudaReadModeNormalizedFloat});
  o.volume = textureOf(arrayOf<short>({2, 1, 2}, {1, 2, 3, -4}));
  o.layers = textureOf(arrayOf<float>({1, 1, 2}, {5, 6}, cudaArrayLayered));
  o.cube = textureOf(arrayOf<float>({1, 1, 6}, {0, 1, 2, 3, 4, 5}, cudaArrayCubemap), normalized);

  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  cudaResourceDesc levels{cudaResourceTypeMipmappedArray};
  EXPECT(cudaMallocMipmappedArray(&levels.res.mipmap.mipmap, &floats, {2, 2}, 2) == cudaSuccess);
  cudaArray_t fine, coarse;
  cudaGetMipmappedArrayLevel(&fine, levels.res.mipmap.mipmap, 0);
  cudaGetMipmappedArrayLevel(&coarse, levels.res.mipmap.mipmap, 1);
  cudaMemcpy2DArrayToArray(fine, 0, 0, square.res.array.array, 0, 0, 8, 2);
  fill<float>(coarse, {1, 1}, {7});
  normalized.mipmapFilterMode = cudaFilterModeLinear;
  normalized.maxMipmapLevelClamp = 1;
  o.mipmap = textureOf(levels, normalized);

  int *integers = managed<int>(3);
  integers[1] = integers[2] = 11;
  cudaResourceDesc flat{cudaResourceTypeLinear};
  flat.res.linear = {integers, cudaCreateChannelDesc<int>(), 2 * sizeof(int)};
  o.flat = textureOf(flat);
  EXPECT(cudaCreateSurfaceObject(&o.surface, &square) == cudaSuccess);

  float *out = managed<float>(32);
  read<<<1, 1>>>(o, out);
  write<<<1, 1>>>(o.surface, count);
  finish();
  const float expected[] = {2, 3, 2.25f, 0.5f, 3, -1, 1, -4, 6, 3, 4, 7, 11, 0, 3421, 2, 0};
  for (const float value : expected)
    EXPECT(*out++ == value);

  const cudaResourceDesc sums = arrayOf<int>({3, 1}, {1, 2, 3}, cudaArraySurfaceLoadStore);
  int *answers = managed<int>(5);
  EXPECT(cudaCreateSurfaceObject(&o.surface, &sums) == cudaSuccess);
  askAndReduce<<<1, 40>>>(o.point, o.surface, answers);
  EXPECT(cudaMemcpy2DFromArray(answers + 2, 12, sums.res.array.array, 0, 0, 12, 1, cudaMemcpyDefault) ==
         cudaSuccess);
  finish();
  EXPECT(answers[0] == 2 && answers[1] == 3 && answers[2] == 1 && answers[3] == 782 && answers[4] == -39);

  float row[2];
  EXPECT(cudaMemcpy2DFromArray(row, 8, square.res.array.array, 0, 1, 8, 1, cudaMemcpyDefault) == cudaSuccess);
  EXPECT(row[0] == 8 && row[1] == 9);
  EXPECT(cudaMemcpy2DFromArray(row, 8, square.res.array.array, 4, 0, 8, 1, cudaMemcpyDefault) ==
         cudaErrorInvalidValue);
  const cudaTextureDesc filtered{{}, cudaFilterModeLinear};
  const cudaResourceDesc unfilterable = arrayOf<int>({1, 1}, {1});
  EXPECT(cudaCreateTextureObject(&o.point, &unfilterable, &filtered, nullptr) ==
         cudaErrorInvalidFilterSetting);
  EXPECT(cudaFreeMipmappedArray(levels.res.mipmap.mipmap) == cudaSuccess);
}
