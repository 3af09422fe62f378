// Each kind of fact reaches the code, and the answers stay right.
// RUN: %build --extended-lambda
// RUN: %run-eager %t
// RUN: cat %t.dump/matvec.*.ptx | FileCheck %s --check-prefix=MATVEC
// RUN: cat %t.dump/rowOf.*.ptx | FileCheck %s --check-prefix=ROW --implicit-check-not='{{(div|rem)\.|mul\.hi\.u64}}'
// RUN: cat %t.dump/reshape.*.ptx | FileCheck %s --check-prefix=RESHAPE --implicit-check-not='{{(div|rem)\.|\.local|bra}}'
// RUN: cat %t.dump/*each*.ptx | FileCheck %s --check-prefix=LAMBDA --implicit-check-not=rem.
// RUN: cat %t.dump/choose.*.ptx | FileCheck %s --check-prefix=CHOOSE --implicit-check-not='{{sqrt|ld\.global}}'
// RUN: cat %t.dump/reduce.*.ptx | FileCheck %s --check-prefix=REDUCE --implicit-check-not=ntid
#include "testing.h"

// MATVEC: .pragma "nounroll"
// MATVEC: ld.global.nc.v4
// MATVEC-NOT: st.global
// MATVEC: bra
// MATVEC: st.global
extern "C" __global__ void matvec(int *y, const int *a, const int *x, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n)
    for (int j = 0; j < n; ++j)
      y[row] += a[row * n + j] * x[j];
}

// ROW: st.global
extern "C" __global__ void rowOf(int *out, size_t count, size_t width) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x)
    out[i] = i / width * 1000 + i % width;
}

struct Shape {
  int rank;
  int extents[5];
};

// RESHAPE: st.global
extern "C" __global__ void reshape(int *out, Shape shape) {
  int rest = threadIdx.x, digits = 0;
  while (shape.rank-- > 0) {
    digits = digits * 10 + rest % shape.extents[shape.rank];
    rest /= shape.extents[shape.rank];
  }
  out[threadIdx.x] = digits;
}

// LAMBDA: st.global
template <class Body> __global__ void each(Body body) { body(threadIdx.x); }

// CHOOSE: st.global
extern "C" __global__ void choose(float *out, const float *bias, float power) {
  const float x = threadIdx.x;
  out[threadIdx.x] = (power == 0.5f ? sqrtf(x) : x * x) + (bias ? bias[threadIdx.x] : 0);
}

// REDUCE-COUNT-7: bar.sync
extern "C" __global__ void reduce(int *out) {
  extern __shared__ int partial[];
  partial[threadIdx.x] = threadIdx.x;
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0)
    *out = partial[0];
}

int main() {
  constexpr int n = 200;
  int *y = zeros<int>(n);
  matvec<<<2, 128>>>(y, upload(counting<int>(n * n)), upload(std::vector<int>(n, 2)), n);
  const auto sums = download(y, n);
  for (int row = 0; row < n; ++row)
    EXPECT(sums[row] == 2 * row * n * n + n * (n - 1));

  int *out = zeros<int>(5000);
  rowOf<<<3, 64>>>(out, 5000, 77);
  auto got = download(out, 5000);
  for (int i = 0; i < 5000; ++i)
    EXPECT(got[i] == i / 77 * 1000 + i % 77);

  reshape<<<1, 105>>>(out, {3, {3, 5, 7}});
  got = download(out, 105);
  for (int i = 0; i < 105; ++i)
    EXPECT(got[i] == i % 7 * 100 + i / 7 % 5 * 10 + i / 35);

  const int period = got[1] / 10 + 1;
  each<<<1, 64>>>([=] __device__(int i) { out[i] = i % period; });
  EXPECT(download(out, 64)[63] == 63 % 11);

  float *values = zeros<float>(32);
  choose<<<1, 32>>>(values, nullptr, 2);
  EXPECT(download(values, 32)[9] == 81);

  reduce<<<1, 128, 128 * sizeof(int)>>>(out);
  EXPECT(download(out, 1)[0] == 127 * 64);
}
