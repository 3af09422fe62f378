hone_emulator_library(api_core hone_frontend hone_cache)

file(READ ${HONE_CUDA_INCLUDE}/driver_types.h runtime_types)
hone_list_names(runtime_errors RUNTIME_ERROR "\n +(cudaSuccess|cudaError[A-Za-z0-9]+) += " "${runtime_types}")
