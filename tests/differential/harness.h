#pragma once

// What every generated file includes. Its macros let one text be both CUDA and C++.

#include "runner.h"
#include "world.h"

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#ifdef __CUDACC__
#include <hone/specialize.h>
#define LAUNCH(kernel, grid, block, stream, ...)                                                             \
  kernel<<<grid, block, columns * sizeof(unsigned), stream>>>(__VA_ARGS__)
#define DYNAMIC_SHARED(name) extern __shared__ unsigned name[]
#define WRITE(variable, from) cudaMemcpyToSymbol(variable, from, sizeof(variable))
#define READ(to, variable) cudaMemcpyFromSymbol(to, variable, sizeof(variable))
#define ON_DEVICE(...) __VA_ARGS__
#define ON_HOST(...)
#define NOINLINE __noinline__

// C++ leaves these undefined for some operands.
#define SHIFT_LEFT(value, amount) ((value) << (amount))
#define SHIFT_RIGHT(value, amount) ((value) >> (amount))
#define QUOTIENT(dividend, divisor) ((dividend) / (divisor))
#define REMAINDER(dividend, divisor) ((dividend) % (divisor))
#define TRUNCATE(Integer, real) Integer(real)
using Flag = bool;
#else
#include "host_cuda.h"
#include "host_tolerated.h"
#define LAUNCH(kernel, grid, block, stream, ...)                                                             \
  ((void)(stream), runGrid(grid, block, [&] { kernel(__VA_ARGS__); }))
#define DYNAMIC_SHARED(name) static unsigned name[columns]
#define WRITE(variable, from) __builtin_memcpy(&(variable), from, sizeof(variable))
#define READ(to, variable) __builtin_memcpy(to, &(variable), sizeof(variable))
#define ON_DEVICE(...)
#define ON_HOST(...) __VA_ARGS__
#define NOINLINE

#define SHIFT_LEFT shiftLeft
#define SHIFT_RIGHT shiftRight
#define QUOTIENT(dividend, divisor) ((divisor) ? (dividend) / (divisor) : -1)
#define REMAINDER(dividend, divisor) ((divisor) ? (dividend) % (divisor) : -1)
#define TRUNCATE(Integer, real) saturate<Integer>(real)
using Flag = AnyByte;
#endif
