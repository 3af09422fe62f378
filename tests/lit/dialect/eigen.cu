// Eigen's dense types work in kernels, and its Tensor module runs on the device.
// RUN: %emulate %s --expt-relaxed-constexpr -isystem /usr/include/eigen3
#include "Inputs/check.h"

#define EIGEN_USE_GPU
#include <Eigen/Core>
#include <Eigen/Geometry>
#include <unsupported/Eigen/CXX11/Tensor>

__global__ void dense(int *d) {
  const Eigen::Vector3f v = Eigen::Map<Eigen::Vector3i>(d).cast<float>();
  const Eigen::Matrix3f scale = Eigen::Vector3f(0.5f, 0.25f, 2).asDiagonal();
  d[4] = (scale.inverse() * v).sum();
  d[5] = v.cross(Eigen::Vector3f::UnitX()).squaredNorm();
  d[6] = float(Eigen::half(v[0]) * Eigen::half(v[1]) + Eigen::half(1));
}

int main() {
  int *d = deviceInts({2, 3, 4, 5});
  dense<<<1, 1>>>(d);

  const Eigen::GpuStreamDevice stream;
  const Eigen::GpuDevice device(&stream);
  Eigen::TensorMap<Eigen::Tensor<int, 2>> values(d, 2, 2);
  Eigen::TensorMap<Eigen::Tensor<int, 0>> total(d + 7);
  values.device(device) = values * values + values.constant(1);
  total.device(device) = values.sum();
  return expect(d, {5, 10, 17, 26, 18, 25, 7, 58});
}
