// What cannot be honoured is an error, never ignored.
// RUN: not honecc -c -DBLOCK_SIZE %s -o %t.o 2>&1 | FileCheck --check-prefix=BLOCK-SIZE %s
// RUN: not honecc -c -DTHROW %s -o %t.o 2>&1 | FileCheck --check-prefix=THROW %s
// RUN: not honecc -c -DDEVICE_CALL %s -o %t.o 2>&1 | FileCheck --check-prefix=DEVICE-CALL %s
// RUN: not honecc -c -DLAMBDA %s -o %t.o 2>&1 | FileCheck --check-prefix=LAMBDA %s
// RUN: not honecc -c -rdc=true -DREGISTERS %s -o %t.o 2>&1 | FileCheck --check-prefix=REGISTERS %s
// RUN: not honecc -c -DMANAGED_ADDRESS %s -o %t.o 2>&1 | FileCheck --check-prefix=MANAGED-ADDRESS %s
// RUN: not honecc -c -DARRAY %s -o %t.o 2>&1 | FileCheck --check-prefix=ARRAY %s
// RUN: not honecc -c -DQUAD %s -o %t.o 2>&1 | FileCheck --check-prefix=QUAD %s

#if defined(BLOCK_SIZE)
// BLOCK-SIZE: error: __block_size__ is not supported; use __launch_bounds__
__global__ void __block_size__((32, 1, 1)) kernel() {}

#elif defined(THROW)
// THROW: refusals.cu:[[@LINE+1]]:{{.*}} error: cannot use 'throw' in __host__ __device__ function
template <class T> __host__ __device__ T both(T value) { return value ? value : throw value; }
__global__ void kernel(int *out) { *out = both(*out); }

#elif defined(DEVICE_CALL)
__device__ int deviceOnly(int);
// DEVICE-CALL: refusals.cu:[[@LINE+1]]:{{.*}} error: reference to __device__ function 'deviceOnly'
template <class T> __host__ __device__ T both(T value) { return value + deviceOnly(1); }
int onHost() { return both(1); }

#elif defined(LAMBDA)
int hostFunction(int), hostVariable;
// LAMBDA-DAG: refusals.cu:[[@LINE+2]]:{{.*}} error: reference to __host__ function 'hostFunction'
template <class T> __device__ T call(T value) {
  return [](auto x) { return [=] { return hostFunction(x); }(); }(value);
}
// LAMBDA-DAG: refusals.cu:[[@LINE+2]]:{{.*}} error: reference to __host__ variable 'hostVariable'
__global__ void kernel(int *out) {
  *out = call([] { return hostVariable; }());
}

#elif defined(REGISTERS)
// REGISTERS: error: __local_maxnreg__ is not supported with -rdc
__device__ __local_maxnreg__(32) void limited() {}

#elif defined(ARRAY)
// ARRAY: note: only `= {0}` is supported here
int first(int n) {
  int values[n][2] = {1, 2};
  return values[0][0];
}

#elif defined(QUAD)
// QUAD: refusals.cu:[[@LINE+1]]: error: __float128 is not supported in device code; use double in square
__global__ void square(__float128 *value) { *value *= *value; }

#else
// MANAGED-ADDRESS: refusals.cu:[[@LINE+2]]: error: the address of __managed__ variable value is not a constant
__managed__ int value;
int *address = &value;
#endif
