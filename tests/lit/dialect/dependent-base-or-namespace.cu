// nvcc's device code prefers a dependent base's member only to a function that is not in scope.
// RUN: not honecc -c %s -o %t.o 2>&1 | FileCheck --implicit-check-not=error: %s

namespace geometry {
struct Point {};
__device__ int weigh(Point) { return 1; }
__device__ int measure(Point) { return 1; }
__device__ int join(Point, Point) { return 1; }
} // namespace geometry

__device__ int measure(int) { return 1; }

template <class T> struct Base {
  __device__ int weigh(T) { return 2; }
  __device__ int measure(T) { return 2; }
  __device__ int join(T) { return 2; }
};

template <class T> struct Derived : Base<T> {
  __device__ int run(T point) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: nvcc would call a base class's 'weigh' here, and C++ calls 'geometry::weigh'
    const int weight = weigh(point);
    return weight + measure(point) + join(point, point) + this->weigh(point) + geometry::weigh(point);
  }
};

__global__ void run(int *out) { *out = Derived<geometry::Point>().run({}); }
