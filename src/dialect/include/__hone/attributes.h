// nvcc's attributes that Clang would drop. The marks are read in annotations.cpp and managed_variables.cpp.
#pragma once

#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim" __VA_OPT__(, ) __VA_ARGS__)))

#undef __maxnreg__
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))

// A section, unlike an annotation, also reaches the IR of an extern declaration.
#undef __managed__
#define __managed__ __device__ __attribute__((section("hone.managed")))

#undef __nv_pure__
#define __nv_pure__ __attribute__((pure))

#undef __inline_hint__
#define __inline_hint__ __attribute__((annotate("hone.inline_hint")))

#undef __block_size__
#define __block_size__(...) _Pragma("GCC error \"__block_size__ is not supported; use __launch_bounds__\"")

#undef __local_maxnreg__
#ifdef __CUDACC_RDC__
#define __local_maxnreg__(...)                                                                               \
  _Pragma("GCC error \"__local_maxnreg__ is not supported with -rdc; use -maxrregcount\"")
#else
// ptxas sees all the callers of the function, and keeps it within their limits.
#define __local_maxnreg__(...)
#endif
