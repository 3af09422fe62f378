// Kernels change OpenGL's buffers while they are mapped. The few calls of OpenGL that this takes are mocked here.
// NOT ON A GPU: a driver needs the real OpenGL.
// RUN: nvcc -cudart shared %s -Xlinker --export-dynamic -o %t
// RUN: %emulate --check %t

#include "../Inputs/expect.h"

#include <cstring>

bool hasContext = false;
int bound = 0, contents[2] = {3, 4};
constexpr int bufferName = 5;

extern "C" {
const char *glGetString(unsigned) { return hasContext ? "4.6" : nullptr; }
unsigned char glIsBuffer(int name) { return name == bufferName; }
void glGetIntegerv(unsigned, int *value) { *value = bound; }
void glBindBuffer(unsigned, int name) { bound = name; }
void glGetBufferParameteri64v(unsigned, unsigned, long *size) {
  *size = bound == bufferName ? sizeof contents : 0;
}
void glGetBufferSubData(unsigned, size_t, size_t size, void *to) { std::memcpy(to, contents, size); }
void glBufferSubData(unsigned, size_t, size_t size, const void *from) { std::memcpy(contents, from, size); }
cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource_t *resource, unsigned buffer, unsigned flags);
}

__global__ void square(int *values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main() {
  cudaGraphicsResource_t resource;
  void *values = nullptr;
  size_t size = 0;
  EXPECT_EQ(cudaGraphicsGLRegisterBuffer(&resource, bufferName, 0), cudaErrorInvalidGraphicsContext);
  hasContext = true;
  bound = 9;
  EXPECT_EQ(cudaGraphicsGLRegisterBuffer(&resource, bufferName + 1, 0), cudaErrorInvalidValue);
  SUCCEEDS(cudaGraphicsGLRegisterBuffer(&resource, bufferName, 0));
  EXPECT_EQ(cudaGraphicsResourceGetMappedPointer(&values, &size, resource), cudaErrorUnknown);
  for (const unsigned flags : {cudaGraphicsMapFlagsNone, cudaGraphicsMapFlagsReadOnly}) {
    SUCCEEDS(cudaGraphicsResourceSetMapFlags(resource, flags));
    SUCCEEDS(cudaGraphicsMapResources(1, &resource));
    SUCCEEDS(cudaGraphicsResourceGetMappedPointer(&values, &size, resource));
    square<<<1, size / sizeof(int)>>>(static_cast<int *>(values));
    SUCCEEDS(cudaGraphicsUnmapResources(1, &resource));
    EXPECT_EQ(contents[1], 16);
  }
  EXPECT_EQ(bound, 9);
  EXPECT_EQ(cudaMemset(values, 0, size), cudaErrorInvalidValue);
  SUCCEEDS(cudaGraphicsUnregisterResource(resource));
  EXPECT_EQ(cudaGraphicsMapResources(1, &resource), cudaErrorInvalidResourceHandle);
}
