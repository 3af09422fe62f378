// A libcuda.so.1 that passes for a GPU's. Preloaded, it starts an injected library as the real one does.

#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>

/// All that is asked for by name is the emulator's.
extern "C" int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                                   void *status) {
  const auto find = reinterpret_cast<void *(*)(const char *)>(
      dlsym(dlopen("libcudart.so.13", RTLD_LAZY), "__cudaEmulatorDriverSymbol"));
  return reinterpret_cast<decltype(cuGetProcAddress_v2) *>(find("cuGetProcAddress_v2"))(
      name, function, version, flags, status);
}

[[gnu::constructor]] static void inject() {
  const char *path = std::getenv("CUDA_INJECTION64_PATH");
  void *library = path ? dlopen(path, RTLD_NOW) : nullptr;
  if (!library)
    return;
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  // The emulator runs the kernels, and must not write a report too.
  unsetenv("HONE_REPORT");
}
