// Clang's header knows the device side by __NVPTX__, and only there is this name taken by a builtin.
#pragma clang system_header
#ifdef __CUDA_ARCH__
#define __cpuidex __hone_cpuidex
#endif
#include_next <cpuid.h>
