cmake_minimum_required(VERSION 3.25)
project(UsesHone LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

add_executable(whole main.cpp compute.cu)

add_library(parts STATIC scale.cu compute.cu)
add_executable(separate main.cpp)
target_link_libraries(separate PRIVATE parts)
set_target_properties(parts separate PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

# The library and the program each hold a static runtime.
add_library(kernels SHARED compute.cu)
add_executable(dynamic main.cpp)
target_link_libraries(dynamic PRIVATE kernels CUDA::cudart_static)

add_executable(shared-runtime main.cpp compute.cu)
set_target_properties(shared-runtime PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

enable_testing()
foreach(program IN ITEMS whole separate dynamic shared-runtime)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
