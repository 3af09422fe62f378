// With g++ this header is empty before C++23. Clang's would go on to GCC's, which is for C alone.
#pragma clang system_header
#if __cplusplus > 202002L
#include_next <stdatomic.h>
#endif
