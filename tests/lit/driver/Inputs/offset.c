#include <cuda_runtime_api.h>

/* Valid only as C. */
int offset(void) {
  int class = OFFSET;
  return class + cudaSuccess;
}
