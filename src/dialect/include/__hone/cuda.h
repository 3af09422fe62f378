// Included before every CUDA source, as nvcc includes cuda_runtime.h. Clang's wrapper makes the toolkit's
// headers usable; the rest replaces the parts of it that differ from nvcc.
#pragma once
#pragma clang system_header

// A build may define these, as in -DN=1024. The wrapper uses them, in cuda.h above all, and nvcc's headers do
// not.
#pragma push_macro("N")
#undef N
#pragma push_macro("Depth")
#undef Depth
#pragma push_macro("Flags")
#undef Flags
#pragma push_macro("Format")
#undef Format
#pragma push_macro("Height")
#undef Height
#pragma push_macro("Pitch")
#undef Pitch
#pragma push_macro("Width")
#undef Width
#include <__hone/clang_wrapper.h>
#pragma pop_macro("N")
#pragma pop_macro("Depth")
#pragma pop_macro("Flags")
#pragma pop_macro("Format")
#pragma pop_macro("Height")
#pragma pop_macro("Pitch")
#pragma pop_macro("Width")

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
