// cublasLtMatmul follows its descriptors: orders, batches, scales and epilogues.
// REQUIRES: cublas
// RUN: nvcc -cudart shared %s -L%lib/emulator -l:libcublasLt.so.13 -o %t
// RUN: %emulate %t

#include "Inputs/matrices.h"

#include <cublasLt.h>

cublasLtHandle_t handle;
constexpr int m = 32, n = 16, k = 48;

/// D = 2 A^T B + beta C.
struct Matmul {
  Matmul(cudaDataType input, cudaDataType addend, cudaDataType result) {
    SUCCEEDS(cublasLtMatmulDescCreate(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SUCCEEDS(cublasLtMatrixLayoutInit(&a, input, k, m, k));
    SUCCEEDS(cublasLtMatrixLayoutInit(&b, input, k, n, k));
    SUCCEEDS(cublasLtMatrixLayoutInit(&c, addend, m, n, m));
    SUCCEEDS(cublasLtMatrixLayoutInit(&d, result, m, n, m));
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  }
  ~Matmul() { SUCCEEDS(cublasLtMatmulDescDestroy(descriptor)); }

  template <class T> void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    SUCCEEDS(cublasLtMatmulDescSetAttribute(descriptor, attribute, &value, sizeof value));
  }
  template <class T>
  void set(cublasLtMatrixLayoutOpaque_t &layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
    SUCCEEDS(cublasLtMatrixLayoutSetAttribute(&layout, attribute, &value, sizeof value));
  }

  cublasStatus_t run(const void *dataA, const void *dataB, float beta, const void *dataC, void *dataD) {
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t result;
    int found = 0;
    SUCCEEDS(cublasLtMatmulPreferenceInit(&preference));
    if (const auto status = cublasLtMatmulAlgoGetHeuristic(handle, descriptor, &a, &b, &c, &d, &preference, 1,
                                                           &result, &found))
      return status;
    EXPECT_EQ(found, 1);
    const float alpha = 2;
    return cublasLtMatmul(handle, descriptor, &alpha, dataA, &a, dataB, &b, &beta, dataC, &c, dataD, &d,
                          &result.algo, nullptr, 0, nullptr);
  }

  cublasLtMatmulDesc_t descriptor;
  cublasLtMatrixLayoutOpaque_t a, b, c, d;
};

double gelu(double x) { return 0.5 * x * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))); }

void checkLayouts() {
  Matmul matmul(CUDA_R_32F, CUDA_R_32F, CUDA_R_32F);
  const Matrix<float> a(k, 2 * m), b(k, n), c(n, 2 * m), d(n, 2 * m);
  for (auto *layout : {&matmul.a, &matmul.b, &matmul.c, &matmul.d})
    matmul.set(*layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
  matmul.set(matmul.a, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{k * m});
  for (auto *layout : {&matmul.c, &matmul.d}) {
    matmul.set(*layout, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    matmul.set(*layout, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{n});
    matmul.set(*layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{m * n});
  }
  SUCCEEDS(matmul.run(a, b, 3, c, d));
  EXPECT_MATRIX(d, 2.0 * SUM(k, a.at(l, j) * b.at(l, i)) + 3.0 * c.at(i, j));

  uint64_t rows = 0;
  size_t size = 0;
  SUCCEEDS(cublasLtMatrixLayoutGetAttribute(&matmul.b, CUBLASLT_MATRIX_LAYOUT_ROWS, nullptr, 0, &size));
  SUCCEEDS(cublasLtMatrixLayoutGetAttribute(&matmul.b, CUBLASLT_MATRIX_LAYOUT_ROWS, &rows, size, nullptr));
  EXPECT_EQ(cublasLtMatrixLayoutSetAttribute(&matmul.b, CUBLASLT_MATRIX_LAYOUT_ROWS, &rows, 1),
            CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(rows, k);
  matmul.set(matmul.b, CUBLASLT_MATRIX_LAYOUT_ROWS, rows - 1);
  EXPECT_EQ(matmul.run(a, b, 3, c, d), CUBLAS_STATUS_INVALID_VALUE);
}

void checkEpilogues() {
  Matmul matmul(CUDA_R_16F, CUDA_R_16F, CUDA_R_16F);
  const Matrix<half> a(k, m), b(k, n), bias(m), saved(m, n), d(m, n), sums(m);
  const auto product = [&](int i, int j) { return 2 * SUM(k, a.at(l, i) * b.at(l, j)).real(); };
  const auto biased = [&](int i, int j) { return product(i, j) + bias.at(i).real(); };
  const auto run = [&](cublasLtEpilogue_t epilogue, half *vector) {
    matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector);
    SUCCEEDS(matmul.run(a, b, 0, d, d));
  };
  run(CUBLASLT_EPILOGUE_BIAS, bias);
  EXPECT_MATRIX(d, biased(i, j));

  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, saved.data);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{m});
  run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, bias);
  EXPECT_MATRIX(saved, biased(i, j));
  EXPECT_NEAR(d, 0.01, gelu(biased(i, j)));
  run(CUBLASLT_EPILOGUE_DGELU, nullptr);
  EXPECT_NEAR(d, 0.05, product(i, j) * (gelu(biased(i, j) + 1e-5) - gelu(biased(i, j) - 1e-5)) / 2e-5);

  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{128});
  run(CUBLASLT_EPILOGUE_RELU_AUX, nullptr);
  EXPECT_MATRIX(d, std::max(product(i, j), 0.0));
  run(CUBLASLT_EPILOGUE_DRELU_BGRAD, sums);
  EXPECT_MATRIX(d, std::max(product(i, j), 0.0));
  EXPECT_MATRIX(sums, SUM(n, d.at(i, l)));
}

/// The gradient of a bias, as a layer's backward pass takes it.
void checkSumOfB() {
  Matmul matmul(CUDA_R_16F, CUDA_R_16F, CUDA_R_16F);
  const Matrix<half> a(m, k), b(n, k), d(m, n), sums(n);
  SUCCEEDS(cublasLtMatrixLayoutInit(&matmul.a, CUDA_R_16F, m, k, m));
  SUCCEEDS(cublasLtMatrixLayoutInit(&matmul.b, CUDA_R_16F, n, k, n));
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADB);
  matmul.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, sums.data);
  SUCCEEDS(matmul.run(a, b, 0, d, d));
  EXPECT_MATRIX(d, 2.0 * SUM(k, a.at(i, l) * b.at(j, l)));
  EXPECT_MATRIX(sums, SUM(k, b.at(i, l)));
}

void checkScales() {
  Matmul matmul(CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_8F_E4M3);
  const Matrix<__nv_fp8_e4m3> a(k, m), b(k, n), d(m, n);
  const Matrix<nv_bfloat16> c(m, n);
  const Matrix<float> scaleA(1), scaleD(1), maximum(1);
  scaleA[0] = 4;
  scaleD[0] = 2;
  matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scaleA.data);
  matmul.set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, scaleD.data);
  matmul.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, maximum.data);
  SUCCEEDS(matmul.run(a, b, 0, c, d));
  double largest = 0;
  EXPECT_MATRIX(d, [&] {
    const Number unscaled = 8.0 * SUM(k, a.at(l, i) * b.at(l, j));
    largest = std::max(largest, std::abs(unscaled));
    return numberOf(elementOf<__nv_fp8_e4m3>(2.0 * unscaled));
  }());
  EXPECT_MATRIX(maximum, largest);
}

int main() {
  SUCCEEDS(cublasLtCreate(&handle));
  checkLayouts();
  checkEpilogues();
  checkSumOfB();
  cudaDeviceProp device;
  SUCCEEDS(cudaGetDeviceProperties(&device, 0));
  if (device.major >= 9)
    checkScales();
  SUCCEEDS(cublasLtDestroy(handle));
}
