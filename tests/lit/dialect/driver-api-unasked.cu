// The driver API's names work without their header, and lines keep their numbers.
// RUN: %case
// RUN: (printf '\357\273\277' && cat %s) > %t.marked.cu && %emulate %t.marked.cu
int main() {
  const CUresult result = CUDA_SUCCESS;
  return result + (__LINE__ != 6);
}
