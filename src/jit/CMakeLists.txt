hone_library(jit hone_passes hone_gpu hone_variant)

add_executable(hone-jit main.cpp)
target_link_libraries(hone-jit PRIVATE hone_jit)
