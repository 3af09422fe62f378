#pragma once

struct Animal {
  __device__ virtual ~Animal() {}
  __device__ virtual int legs() const = 0;
};

/// Another file can delete these two without a virtual call.
struct Plain {
  __device__ virtual int value() const { return 1; }
};
struct Final final : Animal {
  __device__ int legs() const override { return 0; }
};

__device__ Animal *makeInOtherFile();
void deleteInOtherModule(Plain **plain, Final **final, void **spares, int count);
