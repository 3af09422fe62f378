// Traits, concepts and signatures see the functions of both sides, whoever asks first.
// RUN: %case -std=c++20
#include "Inputs/check.h"

#include <concepts>
#include <type_traits>

struct Counter {
  int value;
  __device__ Counter() : value(7) {}
  __device__ Counter(int start) : value(start) {}
  __device__ short step() const { return 3; }
  double operator()(double x) const { return x; }
  __device__ float operator()(float x) const { return x; }
};

template <class T> auto probe(int) -> decltype(T().step(), std::true_type()) { return {}; }
template <class T> std::false_type probe(long);
template <class T> auto zeroStep(const T &counter) -> decltype(counter.step()) { return 0; }
template <class T>
concept Steps = requires(T t) { t.step(); };

constexpr bool askedByVariable =
    std::is_default_constructible_v<Counter> && std::is_convertible_v<int, Counter>;
bool askedByHost() { return Steps<Counter> && std::default_initializable<Counter>; }

static_assert(askedByVariable && decltype(probe<Counter>(0))::value && !decltype(probe<int>(0))::value);
template <class T> struct Result {
  using Type = decltype(std::declval<Counter>()(T()));
};
static_assert(std::is_same_v<Result<float>::Type, float> && std::is_same_v<Result<double>::Type, double>);

// The move constructor of a class template finds those of its members, on both sides.
template <class T> struct HostBuffer {
  HostBuffer(const HostBuffer &) = delete;
  HostBuffer(HostBuffer &&) {}
};
template <class T> struct DeviceBuffer {
  DeviceBuffer(const DeviceBuffer &) = delete;
  __device__ DeviceBuffer(DeviceBuffer &&) {}
};
template <template <class> class Buffer> struct Buffers {
  Buffer<int> values;
  Buffer<long> indices;
};
static_assert(std::is_move_constructible_v<Buffers<HostBuffer>>);
static_assert(std::is_move_constructible_v<Buffers<DeviceBuffer>>);

template <class T> __global__ void k(int *d) {
  if constexpr (std::is_default_constructible_v<T>)
    new (d) T();
  if constexpr (Steps<T>)
    d[1] = T().step();
}

int main() {
  int *d = deviceInts();
  k<Counter><<<1, 1>>>(d);
  return expect(d, {7, 3}) || !askedByHost() || zeroStep(*reinterpret_cast<Counter *>(&d));
}
