// Device code may throw, abort or call the host in a branch that it never takes. If it does take it, it traps.
// RUN: %case --expt-relaxed-constexpr -D_GLIBCXX_ASSERTIONS -Werror all-warnings
// RUN: not %emulate %t -- trap 2>&1 | FileCheck --check-prefix=TRAP %s
// RUN: %case --expt-relaxed-constexpr -D_GLIBCXX_ASSERTIONS -G -rdc=true
// RUN: not %emulate %t -- trap 2>&1 | FileCheck --check-prefix=TRAP %s
// TRAP: cudaErrorLaunchFailure

// nvcc warns of such a call only in a function that is marked for the device.
// RUN: honecc -ptx -DLOUD %s -o %t.ptx 2>&1 | FileCheck --implicit-check-not=warning: %s
// RUN: not honecc -ptx -DLOUD -Werror cross-execution-space-call %s -o %t.ptx 2>&1 | grep 'error: .*abort'
// RUN: honecc -ptx -DLOUD -diag-suppress 20011 %s -o %t.ptx 2>&1 | count 0
#include "Inputs/check.h"

#include <array>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <variant>

struct Odd : std::domain_error {
  explicit Odd(int value) : domain_error("odd: " + std::to_string(value)) {}
};
constexpr int exactHalf(int value) { return value % 2 ? throw Odd(value) : value / 2; }

int complaints;
thread_local int lastComplaint;
int complain(int value) { return ++complaints + value; }

#pragma nv_exec_check_disable
template <class T> __host__ __device__ T noted(T value) {
  if (value < -1)
    lastComplaint = value;
  if (value < 0)
    std::cerr << "negative: " << value << ' ' << ++complaints << std::endl;
  return value;
}

#pragma hd_warning_disable
__host__ __device__ int notInline(int value) { return value < 0 ? complain(value) : value + 1; }

template <class T> struct Instantiated {
#pragma nv_exec_check_disable
  __host__ __device__ T next(T value) { return value < 0 ? complain(value) : value + 2; }
};
template struct Instantiated<int>;

template <class T> __host__ __device__ T positive(T value) {
#ifdef LOUD
  // CHECK-DAG: :[[@LINE+2]]:{{.*}} warning: a __host__ __device__ function uses the host function 'abort'
  if (value < 0)
    std::abort();
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: a __host__ __device__ function uses the host function 'complain'
  value = [=] { return value < 0 ? complain(value) : value; }();
#endif
  return value;
}

__global__ void k(int *d, std::array<int, 4> a, std::optional<int> b, std::variant<int, float> c) {
  const int index = d[0];
  d[0] = a.at(index) + a[index] + b.value() + std::get<int>(c);
  d[1] = exactHalf(index);
  d[2] = noted(index) + positive(index);
  d[3] = notInline(index) + Instantiated<int>().next(index);
}

int main(int count, char **) {
  int *d = deviceInts({count > 1 ? 4 : 2});
  k<<<1, 1>>>(d, {1, 2, 3, 4}, 10, 100);
  return expect(d, {116, 1, 4, 7});
}
