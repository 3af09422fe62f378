// The pull of all bodies on each, through tiles in shared memory.
#include "bench.h"

__global__ void accelerate(const float4 *bodies, float4 *accelerations, int count, float softening) {
  extern __shared__ float4 tile[];
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 here = bodies[min(self, count - 1)];
  float3 sum = {0, 0, 0};
  for (int start = 0; start < count; start += blockDim.x) {
    tile[threadIdx.x] = start + threadIdx.x < count ? bodies[start + threadIdx.x] : make_float4(0, 0, 0, 0);
    __syncthreads();
    for (int i = 0; i < blockDim.x; i++) {
      const float dx = tile[i].x - here.x, dy = tile[i].y - here.y, dz = tile[i].z - here.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      const float pull = tile[i].w * inverse * inverse * inverse;
      sum.x += dx * pull;
      sum.y += dy * pull;
      sum.z += dz * pull;
    }
    __syncthreads();
  }
  if (self < count)
    accelerations[self] = make_float4(sum.x, sum.y, sum.z, 0);
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int count = bench::sized(4200, 67500), threads = bench::sized(32, 256);
  const float softening = 0.01f;
  const auto coordinates = bench::randomReals(3 * count);
  std::vector<float4> bodies(count);
  for (int i = 0; i < count; ++i)
    bodies[i] = {coordinates[3 * i], coordinates[3 * i + 1], coordinates[3 * i + 2], (1.0f + i % 3) / count};
  const bench::DeviceArray<float4> deviceBodies(bodies), deviceAccelerations(count);

  bench::measure([&] {
    accelerate<<<bench::blocksFor(count, threads), threads, threads * sizeof(float4)>>>(
        deviceBodies.get(), deviceAccelerations.get(), count, softening);
  });

  const auto accelerations = deviceAccelerations.download();
  for (int self = count - 1; self >= 0; self -= count / 100) {
    double x = 0, y = 0, z = 0;
    for (const float4 &other : bodies) {
      const double dx = other.x - bodies[self].x, dy = other.y - bodies[self].y,
                   dz = other.z - bodies[self].z;
      const double squared = dx * dx + dy * dy + dz * dz + softening;
      const double pull = other.w / (squared * std::sqrt(squared));
      x += dx * pull;
      y += dy * pull;
      z += dz * pull;
    }
    bench::expect(self, accelerations[self].x, x, 1e-3);
    bench::expect(self, accelerations[self].y, y, 1e-3);
    bench::expect(self, accelerations[self].z, z, 1e-3);
  }
  return bench::pass();
}
