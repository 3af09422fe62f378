// A finite-difference Laplacian in double precision, whose order is chosen at run time.
#include "bench.h"

__global__ void laplacian(const double *in, double *out, const double *weights, int radius, int nx, int ny,
                          int nz) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + radius;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + radius;
  const int z = blockIdx.z * blockDim.z + threadIdx.z + radius;
  if (x >= nx - radius || y >= ny - radius || z >= nz - radius)
    return;
  const size_t plane = (size_t)nx * ny, at = z * plane + y * nx + x;
  double sum = 3 * weights[0] * in[at];
  for (int r = 1; r <= radius; r++)
    sum += weights[r] * (in[at - r] + in[at + r] + in[at - r * nx] + in[at + r * nx] + in[at - r * plane] +
                         in[at + r * plane]);
  out[at] = sum;
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int nx = bench::sized(136, 392), ny = bench::sized(136, 264), nz = bench::sized(104, 264), radius = 4;
  const std::vector<double> weights = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  const auto field = bench::randomReals<double>(nx * ny * nz);
  const bench::DeviceArray<double> deviceField(field), deviceWeights(weights), deviceResult(field.size());

  const int innerX = nx - 2 * radius, innerY = ny - 2 * radius, innerZ = nz - 2 * radius;
  const dim3 block(32, 4, 2),
      grid(bench::blocksFor(innerX, 32), bench::blocksFor(innerY, 4), bench::blocksFor(innerZ, 2));
  bench::measure([&] {
    laplacian<<<grid, block>>>(deviceField.get(), deviceResult.get(), deviceWeights.get(), radius, nx, ny,
                               nz);
  });

  const auto result = deviceResult.download();
  for (const size_t inner : bench::samples(innerX * innerY * innerZ)) {
    const size_t x = inner % innerX + radius, y = inner / innerX % innerY + radius,
                 z = inner / innerX / innerY + radius;
    const size_t at = (z * ny + y) * nx + x;
    double sum = 0;
    for (const int stride : {1, nx, nx * ny})
      for (int r = -radius; r <= radius; ++r)
        sum += weights[std::abs(r)] * field[at + r * stride];
    bench::expect(at, result[at], sum, 1e-12);
  }
  return bench::pass();
}
