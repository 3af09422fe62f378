cmake_minimum_required(VERSION 3.25)
project(UsesHone LANGUAGES CUDA)

add_executable(separate ../../separate-compilation.cu ../scale.cu)
set_target_properties(separate PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RUNTIME_LIBRARY Shared)

enable_testing()
add_test(NAME separate COMMAND separate)
