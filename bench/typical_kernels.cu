// Launches each of a few everyday kernels once, so that the time to make their variants can be measured.

__global__ void axpy(float *y, const float *x, float a, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] += a * x[i];
}

__global__ void matrixProduct(float *c, const float *a, const float *b, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n && column < n)
    for (int k = 0; k < n; ++k)
      c[row * n + column] += a[row * n + k] * b[k * n + column];
}

__global__ void tiledProduct(float *c, const float *a, const float *b, int n) {
  __shared__ float left[16][16], right[16][16];
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * n + tile + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(tile + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void convolve(float *out, const float *image, const float *taps, int size, int radius) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += image[min(max(y + dy, 0), size - 1) * size + min(max(x + dx, 0), size - 1)] *
             taps[(dy + radius) * (2 * radius + 1) + dx + radius];
  out[y * size + x] = sum;
}

__global__ void softmax(float *out, const float *in, int columns) {
  extern __shared__ float partial[];
  const float *row = in + blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    sum += expf(row[i]);
  partial[threadIdx.x] = sum;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[blockIdx.x * columns + i] = expf(row[i]) / partial[0];
}

int main() {
  constexpr int n = 128;
  float *buffers[3];
  for (float *&buffer : buffers) {
    cudaMalloc(&buffer, n * n * sizeof(float));
    cudaMemset(buffer, 0, n * n * sizeof(float));
  }
  const auto [out, a, b] = buffers;
  const dim3 block(16, 16), grid(n / 16, n / 16);
  axpy<<<4, 256>>>(out, a, 2, n * n);
  matrixProduct<<<grid, block>>>(out, a, b, n);
  tiledProduct<<<grid, block>>>(out, a, b, n);
  convolve<<<grid, block>>>(out, a, b, n, 2);
  softmax<<<n, 64, 64 * sizeof(float)>>>(out, a, n);
  float first = 0;
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  return cudaGetLastError() == cudaSuccess && first == 1.0f / n ? 0 : 1;
}
