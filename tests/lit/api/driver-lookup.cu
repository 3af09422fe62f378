// Every call of the driver is found in each of its forms, silently. One that is missing is refused when made.
// NOT ON A GPU: it checks the emulator's messages.
// RUN: nvcc -cudart shared %s -o %t
// RUN: cat %cuda/include/cuda*Typedefs.h | sed -nE 's/.*PFN_(cu[[:alnum:]]+)_v([0-9]+)(_pt..)?\).*/\1 \2/p' > %t.forms
// RUN: %emulate %t < %t.forms 2>&1 | FileCheck --implicit-check-not=hone: %s
// RUN: not %emulate %t cuGreenCtxCreate 13000 2>&1 | FileCheck --check-prefix=MISSING %s
// RUN: not %emulate %t cuGraphAddKernelNode 11080 2>&1 | FileCheck --check-prefix=OLD %s

// CHECK: found {{[0-9][0-9][0-9]+}} forms
// MISSING: hone: the emulator does not support cuGreenCtxCreate{{$}}
// OLD: hone: the emulator does not support cuGraphAddKernelNode in its form of CUDA 10.0

#include "../Inputs/expect.h"

#include <cudaTypedefs.h>
#include <dlfcn.h>

void *find(const char *name, unsigned version,
           cudaDriverEntryPointQueryResult expected = cudaDriverEntryPointSuccess) {
  void *address = nullptr;
  cudaDriverEntryPointQueryResult result;
  SUCCEEDS(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, &result));
  EXPECT_EQ(result, expected);
  EXPECT_EQ(address != nullptr, expected == cudaDriverEntryPointSuccess);
  return address;
}

int main(int count, char **arguments) {
  if (count > 2)
    return reinterpret_cast<int (*)()>(find(arguments[1], std::atoi(arguments[2])))();

  // Any call of the runtime does what cuInit does.
  int devices = 0;
  SUCCEEDS(cudaGetDeviceCount(&devices));
  SUCCEEDS(reinterpret_cast<decltype(&cuDeviceGetCount)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetCount"))(&devices));

  const auto getAddress = reinterpret_cast<PFN_cuGetProcAddress_v12000>(find("cuGetProcAddress", 12000));
  char name[100];
  int found = 0;
  for (unsigned version = 0; std::scanf("%99s %u", name, &version) == 2; ++found) {
    void *legacy = nullptr, *perThread = nullptr;
    SUCCEEDS(getAddress(name, &legacy, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
    SUCCEEDS(getAddress(name, &perThread, version, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
    EXPECT(perThread && legacy == find(name, version));
  }
  find("cuNoSuchCall", 13000, cudaDriverEntryPointSymbolNotFound);
  find("cuMemAllocAsync", 11010, cudaDriverEntryPointVersionNotSufficent);

  // The version picks the signature.
  CUcontext context = nullptr;
  auto green = reinterpret_cast<CUgreenCtx>(&context);
  SUCCEEDS(cudaFree(nullptr));
  SUCCEEDS(
      reinterpret_cast<PFN_cuStreamGetCtx_v12050>(find("cuStreamGetCtx", 12080))(nullptr, &context, &green));
  EXPECT(context && !green);
  std::printf("found %d forms\n", found);
}
