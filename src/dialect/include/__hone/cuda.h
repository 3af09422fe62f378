// Included before every CUDA source, as nvcc includes cuda_runtime.h. Clang's wrapper makes the toolkit's
// headers usable; the rest replaces the parts of it that differ from nvcc.
#pragma once
#pragma clang system_header

#define __HONE_IN_PRELUDE

// A build may define this, as in -DN=1024. The wrapper uses it, and nvcc's headers do not.
#pragma push_macro("N")
#undef N
#include <__hone/clang_wrapper.h>
#pragma pop_macro("N")

// nvcc's headers bring these in, and programs rely on it.
#include <assert.h>
#include <ctype.h>
#include <limits>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>
#include <utility>
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#endif

// Ranks a function above Clang's of the same signature.
#define __HONE_PREFERRED __attribute__((enable_if(true, "")))

#include <__hone/atomics.h>
#include <__hone/attributes.h>
#include <__hone/c_library.h>
#include <__hone/fix_its.h>
#include <__hone/lambda_traits.h>
#include <__hone/math.h>

// See argument_order.cpp.
extern "C" void *__hone_in_place(void *) noexcept;

// These need min and max for the host.
#include <__hone/intrinsics.h>

#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

#undef __HONE_PREFERRED
#undef __HONE_IN_PRELUDE
