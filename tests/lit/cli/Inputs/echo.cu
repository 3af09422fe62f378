// Doubles the number on stdin in a kernel, prints it with the arguments, and ends as the first one says.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

__device__ int result;
__global__ void twice(int value) { result = FACTOR * value; }

int main(int argc, char **argv) {
  int value = 0;
  if (std::scanf("%d", &value) != 1 || chdir("/") != 0)
    return 99;
  twice<<<1, 1>>>(value);
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  std::printf("%d", value);
  for (int i = 1; i < argc; ++i)
    std::printf(" [%s]", argv[i]);
  std::puts("");
  const int status = argc > 1 ? std::atoi(argv[1]) : 0;
  return status < 0 ? std::raise(-status) : status;
}
