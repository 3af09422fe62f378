// Without -rdc each module has its own vtables. An object still takes calls in one that has the same classes.
// RUN: %honecc %s %S/Inputs/steps.cu -o %t && %emulate %t
// RUN: rm -rf %t.cache && env HONE_CACHE_DIR=%t.cache HONE_SPECIALIZE=eager %emulate %t
// ON A GPU: -I %S/../variants/Inputs %S/Inputs/steps.cu
#include "Inputs/steps.h"
#include "testing.h"

// The other module meets the classes in the opposite order.
__global__ void make(Step **steps) {
  steps[2] = new Step;
  steps[3] = new Leap;
}

__global__ void applyEach(Step **steps, float *out) { out[threadIdx.x] = steps[threadIdx.x]->apply(); }

__global__ void repeat(const Step *step, float *out, int count) {
#pragma nounroll
  for (int i = 0; i < count; ++i)
    out[i] += step->apply();
}

int main() {
  Step **steps = zeros<Step *>(4);
  float *out = zeros<float>(4);
  makeInOtherModule(steps);
  make<<<1, 1>>>(steps);
  applyEach<<<1, 4>>>(steps, out);
  repeat<<<1, 1>>>(download(steps, 4)[1], out, 2);
  EXPECT((download(out, 4) == std::vector<float>{505, 1000, 5, 500}));
}
