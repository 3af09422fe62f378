// Clang's wrapper includes this part of cuRAND everywhere, to mend its declarations of threadIdx and
// blockDim. Ours agree with them, so programs that do not use cuRAND need not read it or have it installed.
#ifndef __HONE_IN_CLANG_WRAPPER
#include_next <curand_mtgp32_kernel.h>
#endif
