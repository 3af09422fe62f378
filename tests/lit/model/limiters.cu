// Each part of a GPU can decide a kernel's time, and what one launch leaves in the L2 serves the next.
// NOT ON A GPU: it checks modelled times.
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t
// RUN: env HONE_SPECIALIZE=off HONE_EMULATOR_SAMPLE=0 hone run --sample --report=%t.json %t
// RUN: python3 %S/Inputs/expect.py %t.json %s

#include <cuda_pipeline.h>
#include <mma.h>

__device__ unsigned indexInGrid() { return blockIdx.x * blockDim.x + threadIdx.x; }

// EXPECT: read_16.us - read_16.first < 0.85 * read_16.first and near(read_96.us, 2 * read_96.first, 0.001)
template <int Megabytes> __global__ void read(const int4 *data, int *found) {
  if (const int4 item = data[indexInGrid()]; item.x + item.y + item.z + item.w == 1)
    *found = 1;
}

// EXPECT: near(inStream.us, 2.1, 0.05) and near(inGraph.us, 1.3, 0.05)
__global__ void inStream() {}
__global__ void inGraph() {}

// Each step of a lone warp waits for DRAM.
// EXPECT: chase.limiter == "latency" and 0.3 < chase.us / 1000 < 0.5
__global__ void chase(const int *data, int *end) {
  int place = 0;
  for (int step = 0; step < 1000; ++step)
    place += 256 + data[place];
  *end = place;
}

// The first block that the emulator runs takes all of the queue's work, but on a GPU all blocks share it.
// EXPECT: queued.us < 3 * dealt.us
__device__ float work(float x) {
  for (int step = 0; step < 500; ++step)
    x = x * x + 0.1f;
  return x;
}
__global__ void queued(unsigned *next, float *out) {
  for (unsigned item; (item = atomicAdd(next, 1)) < 8 * gridDim.x * blockDim.x;)
    out[item] = work(item);
}
__global__ void dealt(float *out) {
  for (unsigned item = indexInGrid(); item < 8 * gridDim.x * blockDim.x; item += gridDim.x * blockDim.x)
    out[item] = work(item);
}

// EXPECT: doubles.limiter == "fp64" and sines.limiter == "special_functions"
__global__ void doubles(double *out) {
  double x = threadIdx.x;
  for (int step = 0; step < 1000; ++step)
    x = x * x + 0.1;
  out[indexInGrid()] = x;
}
__global__ void sines(float *out) {
  float x = threadIdx.x;
  for (int step = 0; step < 1000; ++step)
    x = __sinf(x);
  out[indexInGrid()] = x;
}

// An H100 peaks at about 1,000 TFLOPS.
// EXPECT: products.limiter == "tensor_cores" and 700 < 2 * 16**3 * 400 * 8 * 4224 / products.us / 1e6 < 1100
__global__ void products(float *out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(a, half(1));
  fill_fragment(b, half(1));
  fill_fragment(sum, 0);
  for (int step = 0; step < 400; ++step)
    mma_sync(sum, a, b, sum);
  out[indexInGrid()] = sum.x[0];
}

// EXPECT: conflicts.limiter == "l1"
__global__ void conflicts(float *out) {
  __shared__ volatile float column[32][32];
  float sum = 0;
  for (int step = 0; step < 100; ++step)
    sum += column[threadIdx.x % 32][step % 32];
  out[indexInGrid()] = sum;
}

// More stages of copies in flight hide more of their latency.
// EXPECT: staged_1.us > 2 * staged_4.us
template <int Stages> __global__ void staged(const float4 *in, float *out) {
  __shared__ float4 tiles[Stages][64];
  float sum = 0;
#pragma unroll 1
  for (int step = 0; step < 256; ++step) {
    __pipeline_memcpy_async(&tiles[step % Stages][threadIdx.x], &in[step * 1024 + threadIdx.x],
                            sizeof(float4));
    __pipeline_commit();
    __pipeline_wait_prior(Stages - 1);
    __syncthreads();
    sum += tiles[(step + 1) % Stages][threadIdx.x].x;
  }
  out[threadIdx.x] = sum;
}

// EXPECT: allocate.limiter == "heap"
__global__ void allocate(void **out) { out[indexInGrid()] = malloc(16); }

// EXPECT: fromHost.limiter == "host_link" and fromGraph.us < fromHost.us / 10
__global__ void fromHost(const float *host, float *out) { out[indexInGrid()] = host[indexInGrid()]; }

__global__ void fromGraph(float *memory) { ++memory[indexInGrid()]; }

// EXPECT: fromTexture.global_sectors == 2 * 4096 * 32
__global__ void fromTexture(cudaTextureObject_t texture, float *out) {
  out[indexInGrid()] = tex1Dfetch<float>(texture, indexInGrid());
}

template <class T> T *allocated(size_t bytes) {
  T *memory;
  cudaMalloc(&memory, bytes);
  return memory;
}

int main() {
  constexpr size_t megabyte = 1 << 20;
  int *number = allocated<int>(4);
  const int4 *small = allocated<int4>(16 * megabyte), *large = allocated<int4>(96 * megabyte);
  for (int round = 0; round < 2; ++round)
    read<16><<<16 * megabyte / 16 / 256, 256>>>(small, number);
  for (int round = 0; round < 2; ++round)
    read<96><<<96 * megabyte / 16 / 256, 256>>>(large, number);

  inStream<<<1, 1>>>();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  inGraph<<<1, 1, 0, cudaStreamPerThread>>>();
  float *ofGraph;
  cudaMallocAsync(&ofGraph, 4 * megabyte, cudaStreamPerThread);
  fromGraph<<<4096, 256, 0, cudaStreamPerThread>>>(ofGraph);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, cudaStreamPerThread);

  float *out = allocated<float>(16 * megabyte), *host;
  chase<<<1, 1>>>(allocated<int>(megabyte), number);
  queued<<<132, 128>>>(allocated<unsigned>(4), out);
  dealt<<<132, 128>>>(out);
  doubles<<<4224, 256>>>(reinterpret_cast<double *>(out));
  sines<<<4224, 256>>>(out);
  products<<<4224, 256>>>(out);
  conflicts<<<4224, 256>>>(out);
  staged<1><<<1, 64>>>(allocated<float4>(4 * megabyte), out);
  staged<4><<<1, 64>>>(allocated<float4>(4 * megabyte), out);
  allocate<<<4, 256>>>(reinterpret_cast<void **>(out));
  cudaMallocHost(&host, 4 * megabyte);
  fromHost<<<4096, 256>>>(host, out);

  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {allocated<float>(4 * megabyte), cudaCreateChannelDesc<float>(), 4 * megabyte};
  const cudaTextureDesc sampler{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
  fromTexture<<<4096, 256>>>(texture, out);
  return cudaDeviceSynchronize();
}
