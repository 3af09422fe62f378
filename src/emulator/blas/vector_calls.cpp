// Level 1 of BLAS.

#include "emulator/blas/handle.h"
#include "emulator/blas/product.h"

using namespace hone::emulator::blas;

namespace {

/// For the routines on one vector, which take it as empty unless its increment is positive.
Operand ascending(Pointer x, int64_t n, int64_t increment) {
  return Operand::vector("x", x, increment > 0 ? n : 0, increment);
}

void scal(Handle handle, int64_t n, Pointer alpha, Pointer x, int64_t incx) {
  const Operand factor = handle.scalar("alpha", alpha), vector = ascending(x, n, incx);
  submitFor(vector, {handle->stream}, [=]<class T>(const Instance &instance) {
    Matrix<T> values = instance.read<T>(vector);
    const T scale = instance.readScalar<T>(factor);
    for (T &element : values.elements)
      element = scaled(element, scale);
    instance.write(vector, std::move(values));
  });
}

void axpy(Handle handle, int64_t n, Pointer alpha, Pointer x, int64_t incx, Pointer y, int64_t incy) {
  const Operand one = Operand::constant(1);
  Product{handle.scalar("alpha", alpha), Operand::vector("x", x, n, incx), one, one,
          Operand::vector("y", y, n, incy)}
      .submit({handle->stream});
}

template <bool Swaps> void copy(Handle handle, int64_t n, Pointer x, int64_t incx, Pointer y, int64_t incy) {
  const Operand from = Operand::vector("x", x, n, incx), to = Operand::vector("y", y, n, incy);
  submit({handle->stream}, [=](const Instance &instance) {
    Matrix<Bits> values = instance.read<Bits>(from);
    if (Swaps)
      instance.write(from, instance.read<Bits>(to));
    instance.write(to, std::move(values));
  });
}

template <cublasOperation_t TransformX>
void dot(Handle handle, int64_t n, Pointer x, int64_t incx, Pointer y, int64_t incy, Pointer result) {
  Product{Operand::constant(1), Operand::vector("x", x, n, incx).after(TransformX),
          Operand::vector("y", y, n, incy), Operand::constant(0), handle.result("result", result)}
      .submit(handle.forResult());
}

/// BLAS's measure of a complex number, which is not its modulus.
double magnitude(Complex value) { return std::abs(value.real()) + std::abs(value.imag()); }

double sumOfMagnitudes(const Instance &instance, const Operand &vector) {
  double sum = 0;
  instance.forEach<Complex>(vector, [&](Complex value, int64_t, int64_t) { sum += magnitude(value); });
  return sum;
}

double euclideanNorm(const Instance &instance, const Operand &vector) {
  // Its range holds the square of any double.
  long double sum = 0;
  instance.forEach<Complex>(vector, [&](std::complex<long double> value, int64_t, int64_t) {
    sum += value.real() * value.real() + value.imag() * value.imag();
  });
  return std::sqrt(sum);
}

/// Of the first element whose magnitude beats all others. Counts from 1.
template <class Beats> double bestPosition(const Instance &instance, const Operand &vector) {
  double position = 0, best = 0;
  instance.forEach<Complex>(vector, [&](Complex value, int64_t row, int64_t) {
    if (row == 0 || Beats()(magnitude(value), best)) {
      position = row + 1;
      best = magnitude(value);
    }
  });
  return position;
}

template <double Reduction(const Instance &, const Operand &)>
void reduce(Handle handle, int64_t n, Pointer x, int64_t incx, Pointer result) {
  submit(handle.forResult(),
         [vector = ascending(x, n, incx), answer = handle.result("result", result)](
             const Instance &instance) { instance.writeScalar(answer, Reduction(instance, vector)); });
}

constexpr auto asum = reduce<sumOfMagnitudes>, nrm2 = reduce<euclideanNorm>,
               amax = reduce<bestPosition<std::greater<>>>, amin = reduce<bestPosition<std::less<>>>;

void rot(Handle handle, int64_t n, Pointer x, int64_t incx, Pointer y, int64_t incy, Pointer c, Pointer s) {
  const Operand first = Operand::vector("x", x, n, incx), second = Operand::vector("y", y, n, incy),
                cosineArgument = handle.scalar("c", c), sineArgument = handle.scalar("s", s);
  submitFor(first, {handle->stream}, [=]<class T>(const Instance &instance) {
    const T cosine = instance.readScalar<T>(cosineArgument), sine = instance.readScalar<T>(sineArgument);
    Matrix<T> xs = instance.read<T>(first), ys = instance.read<T>(second);
    xs.forEach([&](T &element, int64_t row, int64_t) {
      const T old = std::exchange(element, scaled(element, cosine) + scaled(ys(row), sine));
      ys(row) = scaled(ys(row), cosine) - scaled(old, conjugate(sine));
    });
    instance.write(first, std::move(xs));
    instance.write(second, std::move(ys));
  });
}

void rotg(Handle handle, Pointer a, Pointer b, Pointer c, Pointer s) {
  const Operand first = handle.result("a", a), second = handle.result("b", b), cosine = handle.result("c", c),
                sine = handle.result("s", s);
  submit(handle.forResult(), [=](const Instance &instance) {
    const auto x = instance.readScalar<Complex>(first), y = instance.readScalar<Complex>(second);
    const double length = std::hypot(std::abs(x), std::abs(y));
    const bool firstIsLarger = std::abs(x) > std::abs(y);
    // The result points the way of the first number; of two real ones, the way of the larger.
    const Complex leader = x != 0.0 && (first.isComplex() || firstIsLarger) ? x : y;
    const Complex r =
        length == 0 || (x == 0.0 && first.isComplex()) ? length : leader / std::abs(leader) * length;
    const Complex newCosine = length == 0 ? 1 : x / r, newSine = length == 0 ? 0 : std::conj(y / r);
    instance.writeScalar(first, r);
    instance.writeScalar(cosine, newCosine);
    instance.writeScalar(sine, newSine);
    // One number from which both can be recovered.
    if (!first.isComplex())
      instance.writeScalar(second, firstIsLarger || length == 0 ? newSine : x == 0.0 ? 1 : 1.0 / newCosine);
  });
}

/// The Ex forms compute in one of the four plain types. Vectors of 16-bit numbers go with float.
void requireTypes(cudaDataType execution, cudaDataType vector, bool othersMatch) {
  const bool isNarrow = vector == CUDA_R_16F || vector == CUDA_R_16BF;
  require(othersMatch && (isNarrow ? execution == CUDA_R_32F : execution == vector) &&
              isGemmCombination(execution, execution, execution),
          CUBLAS_STATUS_NOT_SUPPORTED);
}

void scalEx(Handle handle, int64_t n, const void *alpha, cudaDataType typeAlpha, void *x, cudaDataType typeX,
            int64_t incx, cudaDataType execution) {
  requireTypes(execution, typeX, typeAlpha == execution);
  scal(handle, n, {alpha, typeAlpha}, {x, typeX}, incx);
}

void axpyEx(Handle handle, int64_t n, const void *alpha, cudaDataType typeAlpha, const void *x,
            cudaDataType typeX, int64_t incx, void *y, cudaDataType typeY, int64_t incy,
            cudaDataType execution) {
  requireTypes(execution, typeX, typeAlpha == execution && typeY == typeX);
  axpy(handle, n, {alpha, typeAlpha}, {x, typeX}, incx, {y, typeY}, incy);
}

template <cublasOperation_t TransformX>
void dotEx(Handle handle, int64_t n, const void *x, cudaDataType typeX, int64_t incx, const void *y,
           cudaDataType typeY, int64_t incy, void *result, cudaDataType typeResult, cudaDataType execution) {
  requireTypes(execution, typeX, typeY == typeX && typeResult == typeX);
  dot<TransformX>(handle, n, {x, typeX}, incx, {y, typeY}, incy, {result, typeResult});
}

template <auto Call>
void reduceEx(Handle handle, int64_t n, const void *x, cudaDataType typeX, int64_t incx, void *result,
              cudaDataType typeResult, cudaDataType execution) {
  const auto partOf = [](cudaDataType type) {
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
  };
  requireTypes(partOf(execution), partOf(typeX), typeResult == partOf(typeX));
  Call(handle, n, {x, typeX}, incx, {result, typeResult});
}

} // namespace

/// For the calls whose names do not follow TYPED_CALLS's rule.
#define FOUR_CALLS(s, d, c, z, ...)                                                                          \
  INDEXED_CALL(cublas##s##_v2, __VA_ARGS__)                                                                  \
  INDEXED_CALL(cublas##d##_v2, __VA_ARGS__)                                                                  \
  INDEXED_CALL(cublas##c##_v2, __VA_ARGS__) INDEXED_CALL(cublas##z##_v2, __VA_ARGS__)

TYPED_CALLS(scal_v2, scal)
INDEXED_CALL(cublasCsscal_v2, scal)
INDEXED_CALL(cublasZdscal_v2, scal)
TYPED_CALLS(axpy_v2, axpy)
TYPED_CALLS(copy_v2, copy<false>)
TYPED_CALLS(swap_v2, copy<true>)
FOUR_CALLS(Sdot, Ddot, Cdotu, Zdotu, dot<CUBLAS_OP_T>)
INDEXED_CALL(cublasCdotc_v2, dot<CUBLAS_OP_C>)
INDEXED_CALL(cublasZdotc_v2, dot<CUBLAS_OP_C>)
FOUR_CALLS(Sasum, Dasum, Scasum, Dzasum, asum)
FOUR_CALLS(Snrm2, Dnrm2, Scnrm2, Dznrm2, nrm2)
FOUR_CALLS(Isamax, Idamax, Icamax, Izamax, amax)
FOUR_CALLS(Isamin, Idamin, Icamin, Izamin, amin)
TYPED_CALLS(rot_v2, rot)
INDEXED_CALL(cublasCsrot_v2, rot)
INDEXED_CALL(cublasZdrot_v2, rot)
BLAS_CALL(cublasSrotg_v2, rotg)
BLAS_CALL(cublasDrotg_v2, rotg)
BLAS_CALL(cublasCrotg_v2, rotg)
BLAS_CALL(cublasZrotg_v2, rotg)
INDEXED_CALL(cublasScalEx, scalEx)
INDEXED_CALL(cublasAxpyEx, axpyEx)
INDEXED_CALL(cublasDotEx, dotEx<CUBLAS_OP_T>)
INDEXED_CALL(cublasDotcEx, dotEx<CUBLAS_OP_C>)
INDEXED_CALL(cublasAsumEx, reduceEx<asum>)
INDEXED_CALL(cublasNrm2Ex, reduceEx<nrm2>)
