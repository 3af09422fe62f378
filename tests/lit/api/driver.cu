// A program that links the driver's library runs on the emulator's, with PTX, fatbins and cubins from files.
// NOT ON A GPU: it checks the emulator's messages.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: nvcc -fatbin -DKERNEL %s -o kernel.fatbin
// RUN: nvcc -cubin -DKERNEL %s -o kernel.cubin
// RUN: nvcc -cubin -lineinfo -DKERNEL %s -o lines.cubin
// RUN: nvcc -fatbin -lineinfo -gencode arch=compute_90a,code=sm_90a -DKERNEL %s -o lines.fatbin
// RUN: head -c 200 kernel.fatbin > short.fatbin
// RUN: nvcc -x c++ -cudart none %s -L%lib/emulator -l:libcuda.so.1 -Xlinker -rpath-link=%lib/emulator -o program
// RUN: %emulate --report=report.json ./program kernel.fatbin 2>&1 | FileCheck %s
// RUN: FileCheck --check-prefix=REPORT %s < report.json
// RUN: %emulate ./program lines.cubin 2>&1 | FileCheck %s
// RUN: %emulate ./program lines.fatbin 2>&1 | FileCheck %s
// RUN: not %emulate ./program kernel.cubin 2>&1 | FileCheck --check-prefix=CUBIN %s
// RUN: not %emulate ./program short.fatbin 2>&1 | FileCheck --check-prefix=DAMAGED %s
// RUN: not %emulate ./program kernel.fatbin private 2>&1 | FileCheck --check-prefix=PRIVATE %s
// RUN: not %emulate ./program kernel.fatbin graphics 2>&1 | FileCheck --check-prefix=LACKS %s

// REPORT: "name": "scale"
// CUBIN: hone: the emulator cannot load a module: a cubin holds only machine code
// DAMAGED: hone: the emulator cannot load a module: the device code is damaged

#ifdef KERNEL

__device__ int factor = 3;
extern "C" __global__ void scale(int *values) { values[threadIdx.x] *= factor; }

#else

#include "../Inputs/expect.h"

#include <cuda.h>
#include <fstream>
#include <iterator>
#include <string>

int scaled(CUfunction function) {
  CUdeviceptr values = 0;
  void *arguments[] = {&values};
  int last = 0;
  SUCCEEDS(cuMemAlloc(&values, 4 * sizeof(int)));
  SUCCEEDS(cuMemsetD32(values, 1000, 4));
  SUCCEEDS(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  SUCCEEDS(cuMemcpyDtoH(&last, values + 3 * sizeof(int), sizeof last));
  SUCCEEDS(cuMemFree(values));
  return last;
}

void checkGraph(CUfunction function, CUcontext context) {
  CUdeviceptr values = 0;
  void *arguments[] = {&values};
  int results[4] = {};
  SUCCEEDS(cuMemAlloc(&values, sizeof results));

  CUgraphNodeParams steps[3] = {
      {CU_GRAPH_NODE_TYPE_MEMSET}, {CU_GRAPH_NODE_TYPE_KERNEL}, {CU_GRAPH_NODE_TYPE_MEMCPY}};
  steps[0].memset = {.dst = values, .value = 7, .elementSize = 4, .width = 4, .height = 1, .ctx = context};
  steps[1].kernel = {function, 1, 1, 1, 4, 1, 1, 0, arguments};
  steps[2].memcpy.copyParams = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = values,
                                .dstMemoryType = CU_MEMORYTYPE_HOST,
                                .dstHost = results,
                                .WidthInBytes = sizeof results,
                                .Height = 1,
                                .Depth = 1};
  CUgraph graph = nullptr;
  CUgraphNode nodes[3] = {};
  SUCCEEDS(cuGraphCreate(&graph, 0));
  for (int step = 0; step < 3; ++step)
    SUCCEEDS(cuGraphAddNode(&nodes[step], graph, step ? &nodes[step - 1] : nullptr, nullptr, step != 0,
                            &steps[step]));
  steps[1].kernel.blockDimX = 3;
  SUCCEEDS(cuGraphNodeSetParams(nodes[1], &steps[1]));
  CUDA_KERNEL_NODE_PARAMS launch{};
  SUCCEEDS(cuGraphKernelNodeGetParams(nodes[1], &launch));
  EXPECT(launch.func == function && launch.blockDimX == 3);

  CUgraphExec executable = nullptr;
  SUCCEEDS(cuGraphInstantiate(&executable, graph, 0));
  steps[0].memset.value = 5;
  SUCCEEDS(cuGraphExecNodeSetParams(executable, nodes[0], &steps[0]));
  SUCCEEDS(cuGraphLaunch(executable, nullptr));
  SUCCEEDS(cuCtxSynchronize());
  EXPECT_EQ(results[2], 15);
  EXPECT_EQ(results[3], 5);
}

int main(int count, char **arguments) {
  const std::string mode = count > 2 ? arguments[2] : "";
  CUdevice device = 0;
  CUcontext outer = nullptr, inner = nullptr, current = nullptr;
  CUdeviceptr factor = 0;
  EXPECT_EQ(cuDeviceGet(&device, 0), CUDA_ERROR_NOT_INITIALIZED);
  SUCCEEDS(cuInit(0));
  EXPECT_EQ(cuMemAlloc(&factor, 4), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cuCtxCreate(&outer, nullptr, 0, device));

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleLoad(&module, "absent"), CUDA_ERROR_FILE_NOT_FOUND);
  SUCCEEDS(cuModuleLoad(&module, arguments[1]));
  SUCCEEDS(cuModuleGetFunction(&function, module, "scale"));
  EXPECT_EQ(scaled(function), 3000);
  std::ifstream file(arguments[1], std::ios::binary);
  SUCCEEDS(cuModuleLoadData(&module, std::string(std::istreambuf_iterator<char>(file), {}).c_str()));
  SUCCEEDS(cuModuleGetFunction(&function, module, "scale"));
  checkGraph(function, outer);

  // A library has its variables once for each context.
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  SUCCEEDS(cuLibraryLoadFromFile(&library, arguments[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  SUCCEEDS(cuLibraryGetKernel(&kernel, library, "scale"));
  SUCCEEDS(cuCtxCreate(&inner, nullptr, 0, device));
  SUCCEEDS(cuLibraryGetGlobal(&factor, nullptr, library, "factor"));
  SUCCEEDS(cuMemsetD32(factor, 5, 1));
  EXPECT_EQ(scaled(reinterpret_cast<CUfunction>(kernel)), 5000);
  SUCCEEDS(cuCtxDestroy(inner));
  SUCCEEDS(cuCtxGetCurrent(&current));
  EXPECT(current == outer);
  EXPECT_EQ(scaled(reinterpret_cast<CUfunction>(kernel)), 3000);
  SUCCEEDS(cuLibraryUnload(library));

  // PRIVATE: hone: the emulator does not support program, which needs NVIDIA's own driver
  const void *table = nullptr;
  const CUuuid id{};
  if (mode == "private")
    cuGetExportTable(&table, &id);
  // LACKS: hone: the emulator does not support cuGraphicsUnregisterResource
  if (mode == "graphics")
    cuGraphicsUnregisterResource(nullptr);

  // CHECK: CUDA_ERROR_NOT_FOUND: named symbol not found
  const char *name = nullptr, *text = nullptr;
  const CUresult status = cuModuleGetFunction(&function, module, "absent");
  SUCCEEDS(cuGetErrorName(status, &name));
  SUCCEEDS(cuGetErrorString(status, &text));
  std::printf("%s: %s\n", name, text);
}

#endif
