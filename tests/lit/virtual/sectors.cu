// Each technique takes its part of the memory traffic away. A warp's objects are of two classes in turn.
// RUN: %run-in-switch && %counters | FileCheck %s --check-prefix=SWITCH
// RUN: %run-in-auto && %counters | FileCheck %s --check-prefix=OA
// RUN: %run-in-coal && %counters | FileCheck %s --check-prefix=COAL
// RUN: %run-in-type-pointer && %counters | FileCheck %s --check-prefix=TP
// NOT ON A GPU: it tests the emulator's counters
//
// The pointers take 8 sectors and the results 4. Then come the vtable pointers, or the table, and the field.
// SWITCH: apply generic: sectors=[[#12 + 32 + 32]]
// OA: apply generic: sectors=[[#12 + 16 + 16]]
// COAL: apply generic: sectors=[[#12 + 2 + 16]]
// TP: apply generic: sectors=[[#12 + 0 + 16]]
#include "testing.h"

struct Step {
  __device__ virtual int apply() const { return amount + 1; }
  int amount = 5;
};
struct Leap : Step {
  __device__ int apply() const override { return amount * 100; }
};

__global__ void make(Step **steps) { steps[threadIdx.x] = threadIdx.x % 2 ? new Leap : new Step; }
__global__ void apply(Step **steps, int *out) { out[threadIdx.x] = steps[threadIdx.x]->apply(); }

int main() {
  Step **steps = zeros<Step *>(32);
  int *out = zeros<int>(32);
  make<<<1, 32>>>(steps);
  apply<<<1, 32>>>(steps, out);
  EXPECT(download(out, 32)[0] == 6 && download(out, 32)[1] == 500);
}
