// cuRAND's generators for the device need NVIDIA's driver, but those for the host do not, and give the same
// sequences. So each generator for the device is one for the host, whose results are copied in its stream.

#include "emulator/preload/real_calls.h"
#include "emulator/preload/refusal.h"

#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>

#pragma GCC visibility push(default)
#include <curand.h>
#pragma GCC visibility pop

#define REAL(name) hone::emulator::realCall<decltype(name)>(#name)
#define RUNTIME(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

struct DeviceGenerator {
  curandGenerator_t generator;
  cudaStream_t stream;
  DeviceGenerator *next;
};

DeviceGenerator *deviceGenerators = nullptr;
pthread_mutex_t listMutex = PTHREAD_MUTEX_INITIALIZER;

/// Calls `action` with the link of the list that leads to the generator, or else the null one at its end.
auto withLinkTo(curandGenerator_t generator, const auto &action) {
  pthread_mutex_lock(&listMutex);
  DeviceGenerator **link = &deviceGenerators;
  while (*link && (*link)->generator != generator)
    link = &(*link)->next;
  const auto result = action(*link);
  pthread_mutex_unlock(&listMutex);
  return result;
}

DeviceGenerator *findOnDevice(curandGenerator_t generator) {
  return withLinkTo(generator, [](DeviceGenerator *found) { return found; });
}

template <class T, class... Parameters>
curandStatus_t generate(curandStatus_t call(curandGenerator_t, T *, size_t, Parameters...),
                        curandGenerator_t generator, T *results, size_t count, Parameters... parameters) {
  const DeviceGenerator *onDevice = findOnDevice(generator);
  if (!onDevice || count == 0)
    return call(generator, results, count, parameters...);
  cudaStreamCaptureStatus capture{};
  if (RUNTIME(cudaStreamIsCapturing)(onDevice->stream, &capture) != cudaSuccess)
    return CURAND_STATUS_PREEXISTING_FAILURE;
  if (capture != cudaStreamCaptureStatusNone)
    hone::emulator::refuse("cuRAND's host API in a stream that is being captured");
  auto *staged = static_cast<T *>(std::calloc(count, sizeof(T)));
  curandStatus_t status =
      staged ? call(generator, staged, count, parameters...) : CURAND_STATUS_ALLOCATION_FAILED;
  if (status == CURAND_STATUS_SUCCESS &&
      RUNTIME(cudaMemcpyAsync)(results, staged, count * sizeof(T), cudaMemcpyHostToDevice,
                               onDevice->stream) != cudaSuccess)
    status = CURAND_STATUS_LAUNCH_FAILURE;
  std::free(staged);
  return status;
}

} // namespace

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
  const curandStatus_t status = REAL(curandCreateGeneratorHost)(generator, type);
  if (status != CURAND_STATUS_SUCCESS)
    return status;
  return withLinkTo(*generator, [&](DeviceGenerator *&end) {
    end = static_cast<DeviceGenerator *>(std::calloc(1, sizeof *end));
    if (end)
      end->generator = *generator;
    return end ? CURAND_STATUS_SUCCESS : CURAND_STATUS_ALLOCATION_FAILED;
  });
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  std::free(withLinkTo(generator, [](DeviceGenerator *&link) {
    DeviceGenerator *removed = link;
    link = removed ? removed->next : nullptr;
    return removed;
  }));
  return REAL(curandDestroyGenerator)(generator);
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  if (DeviceGenerator *onDevice = findOnDevice(generator))
    onDevice->stream = stream;
  return REAL(curandSetStream)(generator, stream);
}

/// A generator for the host has no dynamic order, which stands for any order that suits the device.
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order) {
  const bool isDynamic = order == CURAND_ORDERING_PSEUDO_DYNAMIC && findOnDevice(generator);
  return REAL(curandSetGeneratorOrdering)(generator, isDynamic ? CURAND_ORDERING_PSEUDO_BEST : order);
}

#define GENERATE(name, T)                                                                                    \
  curandStatus_t name(curandGenerator_t generator, T results[], size_t count) {                              \
    return generate(REAL(name), generator, results, count);                                                  \
  }
#define GENERATE_NORMAL(name, T)                                                                             \
  curandStatus_t name(curandGenerator_t generator, T results[], size_t count, T mean, T deviation) {         \
    return generate(REAL(name), generator, results, count, mean, deviation);                                 \
  }

GENERATE(curandGenerate, unsigned)
GENERATE(curandGenerateLongLong, unsigned long long)
GENERATE(curandGenerateUniform, float)
GENERATE(curandGenerateUniformDouble, double)
GENERATE_NORMAL(curandGenerateNormal, float)
GENERATE_NORMAL(curandGenerateNormalDouble, double)
GENERATE_NORMAL(curandGenerateLogNormal, float)
GENERATE_NORMAL(curandGenerateLogNormalDouble, double)

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned *results, size_t count,
                                     double mean) {
  return generate(REAL(curandGeneratePoisson), generator, results, count, mean);
}

/// It allocates through the library's own runtime.
curandStatus_t curandCreatePoissonDistribution(double, curandDiscreteDistribution_t *) {
  hone::emulator::refuse(__func__);
}
