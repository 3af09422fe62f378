// nvcc does not include cuda.h, so a build may define the names that it uses.
// RUN: honecc -DN=3 -DWidth=4 -ptx %s -o - | FileCheck %s
// CHECK: 12;
__global__ void area(int *out) { *out = N * Width; }
