// The addresses of common kernels in their variants, and the proof that their threads are independent.
// NOT ON A GPU: it looks at the compiler's analyses
// RUN: %build && %variants
// RUN: %print-affine-accesses | FileCheck %s
// RUN: %print-independence | FileCheck %s --check-prefix=LEVEL

#define KERNEL extern "C" __global__ void
#define POSITION(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)

// CHECK-LABEL: kernel scale
// CHECK-NEXT: reads 4 at %0 + 4*tid.x + 256*ctaid.x{{$}}
// CHECK-NEXT: writes 4 at %0 + 4*tid.x + 256*ctaid.x{{$}}
// LEVEL-LABEL: kernel scale
// LEVEL-NEXT: level: free mapping, if blockDim.y is 1, if blockDim.z is 1, if gridDim.y is 1, if gridDim.z is 1{{$}}
KERNEL scale(float *data, int n) {
  if (const int i = POSITION(x); i < n)
    data[i] *= 2;
}

// The grid is wider than the image, so only the test of x keeps the rows apart.
// CHECK-LABEL: kernel stencil
// CHECK-DAG: reads 4 at %0 + 4*tid.x + 200*tid.y + 64*ctaid.x + 800*ctaid.y - 200{{$}}
// CHECK-DAG: reads 4 at %0 + 4*tid.x + 200*tid.y + 64*ctaid.x + 800*ctaid.y + 4{{$}}
// CHECK-DAG: writes 4 at %1 + 4*tid.x + 200*tid.y + 64*ctaid.x + 800*ctaid.y{{$}}
// LEVEL-LABEL: kernel stencil
// LEVEL-NEXT: level: free mapping, if blockDim.z is 1, if gridDim.z is 1{{$}}
KERNEL stencil(const float *in, float *out, int width, int height) {
  const int x = POSITION(x), y = POSITION(y), i = y * width + x;
  if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
    out[i] = in[i - width] + in[i - 1] + in[i + 1] + in[i + width];
}

// CHECK-LABEL: kernel product
// CHECK-DAG: reads 4 at %0 + 1200*tid.y + 4800*ctaid.y + 4*trip1{{$}}
// CHECK-DAG: reads 4 at %1 + 4*tid.x + 64*ctaid.x + 200*trip1{{$}}
// CHECK-DAG: writes 4 at %2 + 4*tid.x + 200*tid.y + 64*ctaid.x + 800*ctaid.y{{$}}
// LEVEL-LABEL: kernel product
// LEVEL-NEXT: level: free mapping
KERNEL product(const float *a, const float *b, float *c, int n, int depth) {
  const int column = POSITION(x), row = POSITION(y);
  if (row < n && column < n)
    for (int k = 0; k < depth; ++k)
      c[row * n + column] += a[row * depth + k] * b[k * n + column];
}

// CHECK-LABEL: kernel transpose
// CHECK: writes 4 at %1 + 40*tid.x + 4*tid.y + 640*ctaid.x + 16*ctaid.y{{$}}
// LEVEL-LABEL: kernel transpose
// LEVEL-NEXT: level: free mapping
KERNEL transpose(const float *in, float *out, unsigned width, unsigned height) {
  const unsigned x = POSITION(x), y = POSITION(y);
  if (x < width && y < height)
    out[x * height + y] = in[y * width + x];
}

// CHECK-LABEL: kernel gridStride
// CHECK: writes 4 at %1 + 4*tid.x + 256*ctaid.x + 768*trip1{{$}}
// LEVEL-LABEL: kernel gridStride
// LEVEL-NEXT: level: free mapping
KERNEL gridStride(const float *in, float *out, int n) {
  for (int i = POSITION(x); i < n; i += blockDim.x * gridDim.x)
    out[i] += in[i];
}

// CHECK-LABEL: kernel rows
// CHECK: writes 4 at %0 + 1200*tid.x + 76800*ctaid.x + 4*trip1{{$}}
// LEVEL-LABEL: kernel rows
// LEVEL-NEXT: level: free mapping
KERNEL rows(float *data, int count, int length) {
  float sum = 0;
  if (const int row = POSITION(x); row < count)
    for (int k = 0; k < length; ++k)
      data[row * length + k] = sum += data[row * length + k];
}

// Each thread has a pair of neighbours, and an element of the second half.
// LEVEL-LABEL: kernel parts
// LEVEL-NEXT: level: free mapping
KERNEL parts(float *data, int n) {
  if (const int i = POSITION(x); i < n) {
    data[2 * i] = data[2 * i + 1];
    data[2 * n + i] += 1;
  }
}

// CHECK-LABEL: kernel histogram
// CHECK: writes 4 at %1 + 4*[[BIN:v[0-9]+]], not affine
// CHECK: [[BIN]] is irregular, from 0 to 255
// LEVEL-LABEL: kernel histogram
// LEVEL-NEXT: level: free mapping{{$}}
KERNEL histogram(const unsigned char *in, unsigned *bins, int n) {
  if (const int i = POSITION(x); i < n)
    atomicAdd(&bins[in[i]], 1);
}

// Where a thread writes depends on the data, but stays in its own row.
// LEVEL-LABEL: kernel ownBins
// LEVEL-NEXT: level: free mapping
KERNEL ownBins(const unsigned *in, unsigned *bins) { bins[POSITION(x) * 16 + in[POSITION(x)] % 16] += 1; }

// LEVEL-LABEL: kernel firstThread
// LEVEL-NEXT: level: free mapping
KERNEL firstThread(const float *in, float *out) {
  if (threadIdx.x == 0)
    out[blockIdx.x] = in[blockIdx.x];
}

int main() {
  float *a, *b, *c;
  for (float **buffer : {&a, &b, &c}) {
    cudaMalloc(buffer, 1 << 18);
    cudaMemset(*buffer, 0, 1 << 18);
  }
  const dim3 grid(4, 3), block(16, 4);
  scale<<<3, 64>>>(a, 150);
  stencil<<<grid, block>>>(a, b, 50, 10);
  product<<<grid, block>>>(a, b, c, 50, 300);
  transpose<<<grid, block>>>(a, b, 50, 10);
  gridStride<<<3, 64>>>(a, b, 50000);
  rows<<<3, 64>>>(a, 150, 300);
  parts<<<3, 64>>>(a, 150);
  histogram<<<3, 64>>>(reinterpret_cast<unsigned char *>(c), reinterpret_cast<unsigned *>(b), 150);
  ownBins<<<3, 64>>>(reinterpret_cast<unsigned *>(c), reinterpret_cast<unsigned *>(b));
  firstThread<<<3, 64>>>(a, b);
  return cudaDeviceSynchronize();
}
