#pragma once

// Makes device functions of the checked arithmetic that Csmith's programs call.

#include <cfloat>
#include <climits>
#include <cstring>

#define STATIC __device__ inline
#define FUNC_NAME(name) safe_##name
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#include <csmith/safe_math.h>
