// A libcuda.so.1 that offers one sm_90 device. Preloaded, it starts an injected library as the real one does.

#include <cstdlib>
#include <dlfcn.h>

extern "C" int cuInit(unsigned) { return 0; }

extern "C" int cuDeviceGetCount(int *count) {
  *count = 1;
  return 0;
}

extern "C" int cuDeviceGetAttribute(int *value, int attribute, int) {
  constexpr int capabilityMajor = 75;
  *value = attribute == capabilityMajor ? 9 : 0;
  return 0;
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
