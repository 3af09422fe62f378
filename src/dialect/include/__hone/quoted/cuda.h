// Clang's wrapper includes the driver API for its version number alone. Under nvcc a program does not see
// those names unless it asks, and may have a cuda.h of its own.
#ifdef __HONE_IN_CLANG_WRAPPER
#pragma push_macro("CUDA_VERSION")
#undef CUDA_VERSION
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#define cuuint32_t unsigned
#else
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-include-next"
#include_next "cuda.h"
#pragma clang diagnostic pop
#endif
