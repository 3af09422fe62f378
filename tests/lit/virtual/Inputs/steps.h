#pragma once

struct Step {
  __device__ virtual float apply() const { return 5; }
};
struct Leap : Step {
  __device__ float apply() const override { return 500; }
};

void makeInOtherModule(Step **steps);
