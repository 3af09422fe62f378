// What cannot be honoured is an error, never ignored.
// RUN: not honecc -c -DBLOCK_SIZE %s -o %t.o 2>&1 | FileCheck --check-prefix=BLOCK-SIZE %s
// RUN: not honecc -c -DLIVE_CALL %s -o %t.o 2>&1 | FileCheck --check-prefix=LIVE-CALL %s
// RUN: not honecc -c -DMANAGED_ADDRESS %s -o %t.o 2>&1 | FileCheck --check-prefix=MANAGED-ADDRESS %s
// RUN: not honecc -c -DARRAY %s -o %t.o 2>&1 | FileCheck --check-prefix=ARRAY %s
// RUN: not honecc -c -DQUAD %s -o %t.o 2>&1 | FileCheck --check-prefix=QUAD %s

#if defined(BLOCK_SIZE)
// BLOCK-SIZE: error: __block_size__ is not supported; use __launch_bounds__
__global__ void __block_size__((32, 1, 1)) kernel() {}

#elif defined(LIVE_CALL)
// LIVE-CALL: error: {{.*}}hostOnly
int hostOnly();
template <class T> __host__ __device__ T both() { return hostOnly(); }
__global__ void kernel(int *out) { *out = both<int>(); }

#elif defined(ARRAY)
// ARRAY: note: only `= {0}` is supported here
int first(int n) {
  int values[n] = {1, 2};
  return values[0];
}

#elif defined(QUAD)
// QUAD: error: __float128 is not supported in device code; use double in square
__global__ void square(__float128 *value) { *value *= *value; }

#else
// MANAGED-ADDRESS: error: the address of __managed__ variable value is not a constant
__managed__ int value;
int *address = &value;
#endif
