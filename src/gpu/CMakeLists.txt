hone_library(gpu hone_support zstd lz4)
target_compile_definitions(hone_gpu PRIVATE HONE_BUILD_CUDA_ROOT="${HONE_CUDA_ROOT}")
