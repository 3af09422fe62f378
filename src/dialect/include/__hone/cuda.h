// Included before every CUDA source, as nvcc includes cuda_runtime.h. Clang's wrapper makes the toolkit's
// headers usable; the rest replaces the parts of it that differ from nvcc.
#pragma once
#pragma clang system_header

#include <__hone/clang_wrapper.h>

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

#include <__hone/attributes.h>
#include <__hone/intrinsics.h>
#include <__hone/lambda_traits.h>
#include <__hone/math.h>
