// Launches one kernel 40 times or, given a path, until a while after that exists.
#include "testing.h"

#include <unistd.h>

__global__ void hot(int *out, int divisor) { out[threadIdx.x] += threadIdx.x / divisor; }

int main(int argc, char **argv) {
  const char *awaited = argc > 1 ? argv[1] : ".";
  int *out = zeros<int>(64);
  int launches = 0;
  for (int remaining = 40; remaining > 0 && launches < 30000; ++launches) {
    hot<<<1, 64>>>(out, 7);
    remaining -= access(awaited, F_OK) == 0;
    if (argc > 1) {
      CUDA(cudaDeviceSynchronize());
      usleep(2000);
    }
  }
  EXPECT(download(out, 64)[63] == 9 * launches);
  std::puts("PASS");
  return 0;
}
