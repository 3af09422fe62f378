// A program that knows nothing of the benchmark, and reads a file that lies beside it.
#include <cstdio>
#include <fstream>

__global__ void remainders(int *out, int divisor) { out[threadIdx.x] = int(threadIdx.x) % divisor; }

int main(int argc, char **argv) {
  int divisor = 0, *out = nullptr;
  if (argc != 2 || !(std::ifstream(argv[1]) >> divisor))
    return 1;
  cudaMallocManaged(&out, 32 * sizeof *out);
  remainders<<<1, 32>>>(out, divisor);
  cudaDeviceSynchronize();
  std::printf("%d\n", out[31]);
}
