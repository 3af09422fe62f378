// The host compiler's gcov reads the coverage of host code, summed over runs, when g++ has linked the program.
// RUN: rm -rf %t && mkdir -p %t/out && cd %t && cp %s counted.cu && echo 'int unused() { return 0; }' > second.cu
// RUN: honecc -Xcompiler --coverage -c counted.cu -o out/first.cu.o && honecc -Xcompiler --coverage -c second.cu
// RUN: g++ --coverage out/first.cu.o second.o -L%cuda/lib64 -lcudart_static -o program
// RUN: %emulate ./program && %emulate ./program again
// RUN: gcov --stdout --relative-only out/first.cu.o second.o 2>&1 | grep -v // | FileCheck --implicit-check-not=version %s

// g++'s profiles are of no use to Clang, so such a build only has to work.
// RUN: honecc -O2 -Xcompiler -fprofile-generate,-fprofile-update=atomic,-pg counted.cu -o profiled && %emulate ./profiled

// NOT ON A GPU: it only reads gcov's output.

// CHECK: Source:counted.cu
__global__ void step(int *total) { ++*total; }

int main(int count, char **) {
  int *total = nullptr;
  // CHECK: {{^ *}}2:{{.*}}cudaMallocManaged
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  for (int round = 0; round < 5 * count; ++round)
    // CHECK: {{^ *}}15:{{.*}}step<<<
    step<<<1, 1>>>(total);
  if (cudaDeviceSynchronize() != cudaSuccess)
    // CHECK: #####:{{.*}}return 2
    return 2;
  return *total != 5 * count;
}
// CHECK: #####:{{.*}}int unused
