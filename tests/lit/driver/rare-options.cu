// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -ptx %s -o - 2>&1 | not grep -E 'spare|warning'
// RUN: honecc -ptx -keep-device-functions %s -o - | grep spare
// RUN: honecc -cubin -e first,second %s -o - | llvm-readelf -s - | grep ' FUNC ' > entries
// RUN: grep -w first entries && grep -w second entries && not grep -w bounded entries
// RUN: not honecc -ptx -noprof -ldir nowhere %s 2>&1 | grep 'cannot load nowhere/libdevice.10.bc'

// RUN: honecc -c %s -Wdefault-stream-launch -Wmissing-launch-bounds -Wext-lambda-captures-this -brief-diag=true 2>&1 \
// RUN:   | FileCheck --implicit-check-not=warning %s
// RUN: not honecc -c %s -Werror all-warnings -Wdefault-stream-launch 2>&1 | grep 'error: the launch names no stream'
// RUN: not honecc -c %s -Werror missing-launch-bounds 2>&1 | grep 'error: the kernel has no __launch_bounds__'

// CHECK: :[[@LINE+1]]: warning: the kernel has no __launch_bounds__ [-Wmissing-launch-bounds]
extern "C" __global__ void first() {}
// CHECK-NEXT: :[[@LINE+1]]: warning: the kernel has no
extern "C" __global__ void second() {}
extern "C" __global__ void __launch_bounds__(32) bounded() {}

__device__ int spare(int value) { return value + 1; }

struct Launcher {
  int member;

  void launch(cudaStream_t stream) {
    first<<<1, 1, 0, stream>>>();
    // CHECK-NEXT: :[[@LINE+1]]: warning: the launch names no stream
    second<<<1, 1>>>();
    // CHECK-NEXT: :[[@LINE+1]]: warning: the extended lambda implicitly captures 'this'
    (void)[=] __device__ { return member; };
    (void)[*this] __device__ { return member; };
  }
};
