hone_library(gpu hone_ptx hone_support hone_shim zstd lz4)
target_compile_definitions(hone_gpu PRIVATE HONE_BUILD_CUDA_ROOT="${HONE_CUDA_ROOT}")
target_link_libraries(hone_gpu PRIVATE hone_cuda_headers)
