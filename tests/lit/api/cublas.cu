// cuBLAS's routines give the sums that define them, in their stream or graph, and are not in the report.
// REQUIRES: cublas
// RUN: nvcc -cudart shared %s -L%lib/emulator -l:libcublas.so.13 -o %t
// RUN: %emulate --report=%t.json %t
// RUN: FileCheck --implicit-check-not='"name"' %s < %t.json
// RUN: %emulate --check %t

#include "Inputs/matrices.h"

#include <xmmintrin.h>

cublasHandle_t handle;
constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T, C = CUBLAS_OP_C;
constexpr int m = 5, n = 3, k = 4, stride = 8;

template <class In, class Out, class Scalar, class Gemm> void checkGemm(Gemm gemm) {
  const Scalar alpha = elementOf<Scalar>({2, 1}), beta = elementOf<Scalar>({-1, 2});
  const Matrix<In> a(stride, stride), b(stride, stride);
  for (const auto opA : {N, T, C})
    for (const auto opB : {N, T, C}) {
      const Matrix<Out> old(stride, n), c = old;
      SUCCEEDS(
          gemm(handle, opA, opB, m, n, k, &alpha, a.data, stride, b.data, stride, &beta, c.data, stride));
      EXPECT_MATRIX(c, i >= m ? old.at(i, j)
                              : numberOf(alpha) * SUM(k, a.at(i, l, opA) * b.at(l, j, opB)) +
                                    numberOf(beta) * old.at(i, j));
    }
}

auto gemmEx(cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  return [=](auto h, auto opA, auto opB, int m, int n, int k, auto alpha, auto a, int lda, auto b, int ldb,
             auto beta, auto c, int ldc) {
    return cublasGemmEx(h, opA, opB, m, n, k, alpha, a, in, lda, b, in, ldb, beta, c, out, ldc, compute,
                        CUBLAS_GEMM_DEFAULT);
  };
}

const float one = 1, two = 2, zero = 0;

void checkProducts() {
  checkGemm<float, float, float>(cublasSgemm);
  checkGemm<double, double, double>(cublasDgemm_64);
  checkGemm<cuComplex, cuComplex, cuComplex>(cublasCgemm);
  checkGemm<cuDoubleComplex, cuDoubleComplex, cuDoubleComplex>(cublasZgemm);
  checkGemm<half, half, half>(cublasHgemm);
  checkGemm<half, half, half>(gemmEx(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F));
  checkGemm<half, float, float>(gemmEx(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F));
  checkGemm<nv_bfloat16, nv_bfloat16, float>(gemmEx(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F));
  checkGemm<cuComplex, cuComplex, cuComplex>(gemmEx(CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F_FAST_TF32));

  const Matrix<int8_t> p(8, 8), q(8, 8);
  const Matrix<int> r(8, 8);
  const int large = 3, none = 0;
  SUCCEEDS(gemmEx(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I)(handle, T, N, 8, 8, 8, &large, p.data, 8, q.data,
                                                             8, &none, r.data, 8));
  EXPECT_MATRIX(r, 3.0 * SUM(8, p.at(l, i) * q.at(l, j)));

  // Two instances side by side, which share B. Where beta is zero, C may hold anything.
  const Matrix<float> a(m, 2 * k), b(k, n), c(m, 2 * n);
  const auto product = [&](int i, int j, int instance) {
    return SUM(k, a.at(i, l, N, instance * k) * b.at(l, j % n));
  };
  c[0] = NAN;
  SUCCEEDS(
      cublasSgemmStridedBatched(handle, N, N, m, n, k, &one, a, m, m * k, b, k, 0, &zero, c, m, m * n, 2));
  EXPECT_MATRIX(c, product(i, j, j / n));
  float **pointers;
  SUCCEEDS(cudaMallocManaged(&pointers, 6 * sizeof *pointers));
  for (int instance = 0; instance < 2; ++instance) {
    pointers[instance] = a + (1 - instance) * m * k;
    pointers[2 + instance] = b;
    pointers[4 + instance] = c + instance * m * n;
  }
  SUCCEEDS(cublasSgemmBatched(handle, N, N, m, n, k, &one, pointers, m, pointers + 2, k, &zero, pointers + 4,
                              m, 2));
  EXPECT_MATRIX(c, product(i, j, 1 - j / n));
  void **untyped = reinterpret_cast<void **>(pointers);
  SUCCEEDS(cublasGemmBatchedEx(handle, N, N, m, n, k, &one, untyped, CUDA_R_32F, m, untyped + 2, CUDA_R_32F,
                               k, &one, untyped + 4, CUDA_R_32F, m, 2, CUBLAS_COMPUTE_32F,
                               CUBLAS_GEMM_DEFAULT));
  EXPECT_MATRIX(c, 2.0 * product(i, j, 1 - j / n));
  SUCCEEDS(cublasSgemm(handle, N, N, m, 2 * n, 0, &one, nullptr, m, nullptr, 1, &two, c, m));
  EXPECT_MATRIX(c, 4.0 * product(i, j, 1 - j / n));
  SUCCEEDS(cudaFree(pointers));
}

void checkMatrixRoutines() {
  const cuComplex alpha{2, 1}, unit{1, 0};
  const Matrix<cuComplex> a(m, n, stride), x(2, m), old(n), y = old, outer = a, transposed(n, m);
  SUCCEEDS(cublasCgemv(handle, C, m, n, &alpha, a, stride, x, -2, &unit, y, 1));
  EXPECT_MATRIX(y, numberOf(alpha) * SUM(m, a.at(i, l, C) * x.at(0, m - 1 - l)) + old.at(i));
  SUCCEEDS(cublasCgerc(handle, m, n, &alpha, x, 2, old, 1, outer, stride));
  EXPECT_MATRIX(outer, numberOf(alpha) * x.at(0, i) * std::conj(old.at(j)) + a.at(i, j));
  SUCCEEDS(cublasCgeam(handle, T, C, n, m, &alpha, a, stride, &unit, outer, stride, transposed, n));
  EXPECT_MATRIX(transposed, numberOf(alpha) * a.at(j, i) + outer.at(i, j, C));

  const Matrix<cuComplex> full(m, m), b(m, n), wide(n, m);
  for (int index = 0; index < m; ++index)
    full[index * (m + 1)] = {0, 2};
  for (const auto side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT})
    for (const auto fill : {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER})
      for (const auto diagonal : {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT})
        for (const auto op : {N, T, C}) {
          const bool left = side == CUBLAS_SIDE_LEFT, lower = (fill == CUBLAS_FILL_MODE_LOWER) == (op == N);
          const auto triangle = [&](int i, int j) {
            return i == j && diagonal == CUBLAS_DIAG_UNIT ? 1
                   : i == j || (i > j) == lower           ? full.at(i, j, op)
                                                          : 0;
          };
          const Matrix<cuComplex> &given = left ? b : wide, solved = given;
          SUCCEEDS(cublasCtrsm(handle, side, fill, op, diagonal, given.rows, given.columns, &alpha, full, m,
                               solved, given.rows));
          EXPECT_NEAR(given, 1e-3,
                      SUM(m, left ? triangle(i, l) * solved.at(l, j) : solved.at(i, l) * triangle(l, j)) /
                          numberOf(alpha));
        }
}

void checkVectorRoutines() {
  const float values[] = {3, -4, 12, 0, -12, 1};
  const Matrix<float> x(6), old(6), y = old;
  SUCCEEDS(cublasSetVector(6, sizeof(float), values, 1, x, 1));
  float result = 0, pair[2];
  int position = 0;
  SUCCEEDS(cublasSnrm2(handle, 3, x, 1, &result));
  EXPECT(std::abs(result - 13) < 1e-5);
  SUCCEEDS(cublasSasum(handle, 3, x, 2, &result));
  EXPECT_EQ(result, 27);
  SUCCEEDS(cublasSdot(handle, 2, x, 1, x + 1, -1, &result));
  EXPECT_EQ(result, 52);
  SUCCEEDS(cublasSdot(handle, 0, x, 1, x, 1, &result));
  EXPECT_EQ(result, 0);
  SUCCEEDS(cublasIsamax(handle, 6, x, 1, &position));
  EXPECT_EQ(position, 3);
  SUCCEEDS(cublasIsamin(handle, 6, x, 1, &position));
  EXPECT_EQ(position, 4);
  SUCCEEDS(cublasSaxpy(handle, 6, &two, x, 1, y, 1));
  SUCCEEDS(cublasSscal(handle, 3, &two, y, 2));
  EXPECT_MATRIX(y, (2.0 * x.at(i) + old.at(i)) * (i % 2 ? 1.0 : 2.0));
  SUCCEEDS(cublasScopy(handle, 6, old, -1, y, 1));
  SUCCEEDS(cublasSswap(handle, 6, x, 1, y, 1));
  SUCCEEDS(cublasSrot(handle, 6, x, 1, y, 1, &one, &two));
  EXPECT_MATRIX(x, old.at(5 - i) + 2.0 * values[i]);
  EXPECT_MATRIX(y, double(values[i]) - 2.0 * old.at(5 - i));
  SUCCEEDS(cublasGetVector(2, sizeof(float), y, 3, pair, 1));
  EXPECT_EQ(pair[1], y[3]);

  double a = 3, b = -4, cosine, sine;
  SUCCEEDS(cublasDrotg(handle, &a, &b, &cosine, &sine));
  EXPECT_EQ(std::abs(a + 5) + std::abs(cosine + 0.6) + std::abs(sine - 0.8) + std::abs(b + 1 / 0.6) < 1e-12,
            true);

  const Matrix<cuDoubleComplex> z(4), w(4), dot(1);
  SUCCEEDS(cublasZdotc(handle, 4, z, 1, w, 1, dot));
  EXPECT_MATRIX(dot, SUM(4, std::conj(z.at(l)) * w.at(l)));
  const Matrix<half> narrow(4), narrowDot(1);
  SUCCEEDS(cublasDotEx(handle, 4, narrow, CUDA_R_16F, 1, narrow, CUDA_R_16F, 1, narrowDot, CUDA_R_16F,
                       CUDA_R_32F));
  EXPECT_MATRIX(narrowDot, SUM(4, narrow.at(l) * narrow.at(l)));
}

/// Long sums are taken in slices.
void checkLongSums() {
  constexpr int length = 100'003;
  const Matrix<cuComplex> a(length, 2), x(2, length), y(2);
  const cuComplex unit{1, 0}, nothing{0, 0};
  SUCCEEDS(cublasCgemv(handle, C, length, 2, &unit, a, length, x, -2, &nothing, y, 1));
  EXPECT_MATRIX(y, SUM(length, a.at(i, l, C) * x.at(0, length - 1 - l)));
}

void checkSpecialValues() {
  const Matrix<float> c(2, 2);
  c[3] = NAN;
  SUCCEEDS(cublasSgemm(handle, N, N, 0, 2, 2, &one, nullptr, 1, nullptr, 2, &one, nullptr, 1));
  SUCCEEDS(cublasSgemm(handle, N, N, 2, 2, 2, &zero, nullptr, 2, nullptr, 2, &zero, c, 2));
  EXPECT_MATRIX(c, 0);

  // An infinite part leaves the other alone.
  const Matrix<cuComplex> z(2);
  const cuComplex unit{1, 0};
  z[0] = {INFINITY, 1};
  z[1] = {1, 3};
  SUCCEEDS(cublasCsscal(handle, 1, &two, z, 1));
  SUCCEEDS(cublasCaxpy(handle, 1, &unit, z + 1, 1, z, 1));
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT(z[0].y == 5);

  // The host flushes to zero, as after -ffast-math, and traps invalid operations. The device does neither.
  c[0] = 0x1p-140f;
  c[1] = INFINITY;
  const unsigned control = _mm_getcsr(), denormalsAreZero = 0x40;
  _mm_setcsr((control | _MM_FLUSH_ZERO_ON | denormalsAreZero) & ~_MM_MASK_INVALID);
  SUCCEEDS(cublasSscal(handle, 1, &two, c, 1));
  SUCCEEDS(cublasSaxpy(handle, 1, &one, c + 1, 1, c + 2, 1));
  const float minusOne = -1;
  SUCCEEDS(cublasSaxpy(handle, 1, &minusOne, c + 1, 1, c + 2, 1));
  SUCCEEDS(cudaDeviceSynchronize());
  _mm_setcsr(control);
  EXPECT(c[0] == 0x1p-139f && std::isnan(c[2]));
}

// CHECK: "name": "addOnceReleased
__global__ void addOnceReleased(volatile int *released, const float *from, float *to) {
  while (!*released)
    ;
  *to += *from;
}

void checkOrder() {
  cudaStream_t stream;
  SUCCEEDS(cudaStreamCreate(&stream));
  SUCCEEDS(cublasSetStream(handle, stream));
  int *released;
  float *x, *copy, factor = 2;
  SUCCEEDS(cudaMallocHost(&released, sizeof *released));
  SUCCEEDS(cudaMallocHost(&x, sizeof *x));
  SUCCEEDS(cudaMalloc(&copy, sizeof *copy));
  *released = 0;
  *x = 1.5;
  // On a GPU, a routine's first call loads its kernel, which would wait for the kernel below.
  SUCCEEDS(cublasSscal(handle, 1, &two, x, 1));
  SUCCEEDS(cublasScopy(handle, 1, x, 1, copy, 1));
  addOnceReleased<<<1, 1, 0, stream>>>(released, copy, x);
  SUCCEEDS(cublasSscal(handle, 1, &factor, x, 1));
  factor = 100;
  *released = 1;
  SUCCEEDS(cudaStreamSynchronize(stream));
  EXPECT_EQ(*x, 12);

  // A graph keeps the host's scalars as they were, and reads the device's at each launch.
  const auto capture = [&](float alpha) {
    cudaGraph_t graph;
    SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SUCCEEDS(cublasSscal(handle, 1, &alpha, x, 1));
    SUCCEEDS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    SUCCEEDS(cublasSscal(handle, 1, copy, x, 1));
    SUCCEEDS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    SUCCEEDS(cudaStreamEndCapture(stream, &graph));
    return graph;
  };
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo outcome;
  SUCCEEDS(cudaGraphInstantiate(&executable, capture(2)));
  EXPECT_EQ(*x, 12);
  SUCCEEDS(cudaGraphLaunch(executable, stream));
  SUCCEEDS(cudaGraphExecUpdate(executable, capture(5), &outcome));
  SUCCEEDS(cublasSetVector(1, sizeof two, &two, 1, copy, 1));
  SUCCEEDS(cudaGraphLaunch(executable, stream));
  SUCCEEDS(cudaStreamSynchronize(stream));
  EXPECT_EQ(*x, 12 * 2 * 3 * 5 * 2);
}

void checkStatuses() {
  const Matrix<float> a(4, 4);
  EXPECT_EQ(cublasSgemm(nullptr, N, N, 4, 4, 4, &one, a, 4, a, 4, &one, a, 4), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cublasSgemm(handle, N, N, 4, 4, 4, &one, a, 3, a, 4, &one, a, 4), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasSgemm(handle, N, N, 4, -1, 4, &one, a, 4, a, 4, &one, a, 4), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasSgemv(handle, N, 4, 4, &one, a, 4, a, 0, &one, a, 1), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(gemmEx(CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F)(handle, N, N, 4, 4, 4, &one, a.data, 4, a.data,
                                                               4, &one, a.data, 4),
            CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cublasSetWorkspace(handle, a + 1, 16), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(std::string(cublasGetStatusName(CUBLAS_STATUS_MAPPING_ERROR)) == "CUBLAS_STATUS_MAPPING_ERROR",
            true);
  SUCCEEDS(cudaGetLastError());
}

int main() {
  SUCCEEDS(cublasCreate(&handle));
  checkProducts();
  checkMatrixRoutines();
  checkVectorRoutines();
  checkLongSums();
  checkSpecialValues();
  checkOrder();
  checkStatuses();
  SUCCEEDS(cublasDestroy(handle));
}
