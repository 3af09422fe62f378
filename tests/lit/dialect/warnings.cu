// Hone warns only where nvcc, or g++ behind it, does. g++ and its options never see device code.
// RUN: honecc -c --extended-lambda -Werror all-warnings -Xcompiler -Wall,-Wextra,-Wshadow %s -o %t.o 2>&1 | count 0
// RUN: honecc -c --extended-lambda -DLOUD %s -o %t.o 2>&1 \
// RUN:   | FileCheck --check-prefixes=NVCC,PLAIN --implicit-check-not=warning: %s
// RUN: not honecc -c --extended-lambda -DLOUD -Xcompiler -Wall,-Werror,-Wno-error=switch %s -o %t.o 2>&1 \
// RUN:   | FileCheck --check-prefixes=NVCC,GCC --implicit-check-not=warning: --implicit-check-not=error: %s
// RUN: honecc -ptx --extended-lambda -DOWN -Werror all-warnings %s -o %t.ptx 2>&1 | grep 'warning: #pragma nv_abi'
// clang-format off

#include <algorithm>

// Only Clang warns of these.
void sort(int *first, int *last) { std::stable_sort(first, last); }
struct Base { virtual ~Base() = default; virtual void first() {} virtual void second() {} };
class Derived;
struct Derived : Base { void first() override {} void second() {} };
int assignToItself(int x) { x = x; return x; }
bool doublyParenthesised(int x) { if ((x == 1)) return true; return x && 2; }
const char *past(int x) { return "text" + x; }

#include <cassert>
void checkSize(int count, unsigned long size) { assert(count == size); }

struct OnDevice {
  __device__ bool less(int a, unsigned b) { return a < b; }
  __device__ int lane() {
#ifdef __CUDA_ARCH__
    return threadIdx.x % 32;
#else
    __builtin_unreachable();
#endif
  }
};
__device__ int oneOrTrap(int x) { if (x) return 1; __trap(); }
__device__ int oneOrFail(int x) { if (x) return 1; assert(false); }
template <class T> __host__ __device__ bool less(T a, unsigned b) { return a < b; }
template <class F> __global__ void run(F f, int *out) { *out = f(*out, 1); }
void launch(int *out) { run<<<1, 1>>>([] __device__(int a, unsigned b) { return a < b || less(a, b); }, out); }

#ifdef OWN
#pragma nv_abi preserve_n_data(8)
#endif

#ifdef LOUD
// NVCC: :[[@LINE+1]]:{{.*}} warning: non-void function does not return a value in all control paths
__device__ int forgetful(int x) { if (x) return 1; }

// PLAIN: :[[@LINE+2]]:{{.*}} warning: division by zero
// GCC: :[[@LINE+1]]:{{.*}} error: division by zero
int divide(int x) { return x / 0; }

// GCC: :[[@LINE+1]]:{{.*}} error: comparison of integers of different signs
bool lessOnHost(int a, unsigned b) { return a < b; }

enum Colour { Red, Green };
// GCC: :[[@LINE+1]]:{{.*}} warning: enumeration value 'Green' not handled
int weight(Colour colour) { switch (colour) { case Red: return 1; } return 0; }
#endif
