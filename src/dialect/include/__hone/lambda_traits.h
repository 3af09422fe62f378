// The traits that tell the closure types of extended lambdas apart.
#pragma once

// ClosureSides in hooks.cpp sets these when the template is instantiated.
template <class> struct __hone_closure_sides {
  enum : bool { __device_only = false, __host_and_device = false };
};

#define __nv_is_extended_device_lambda_closure_type(...)                                                     \
  (bool(__hone_closure_sides<__VA_ARGS__>::__device_only))
#define __nv_is_extended_host_device_lambda_closure_type(...)                                                \
  (bool(__hone_closure_sides<__VA_ARGS__>::__host_and_device))

// Unlike nvcc, Clang lets host code see the return type of every lambda.
#define __nv_is_extended_device_lambda_with_preserved_return_type(...)                                       \
  __nv_is_extended_device_lambda_closure_type(__VA_ARGS__)
