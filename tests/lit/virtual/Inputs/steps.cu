#include "steps.h"

static __global__ void make(Step **steps) {
  steps[1] = new Leap;
  steps[0] = new Step;
}

void makeInOtherModule(Step **steps) { make<<<1, 1>>>(steps); }
