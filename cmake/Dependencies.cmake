find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

add_library(hone_llvm INTERFACE)
target_include_directories(hone_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(hone_llvm INTERFACE LLVM)

find_path(HONE_CUDA_ROOT bin/ptxas HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          NO_DEFAULT_PATH REQUIRED DOC "The CUDA 13 toolkit")
find_path(HONE_CUDA_INCLUDE cuda_runtime_api.h PATHS ${HONE_CUDA_ROOT}
          PATH_SUFFIXES targets/x86_64-linux/include include NO_DEFAULT_PATH REQUIRED)
add_library(hone_cuda_headers INTERFACE)
target_include_directories(hone_cuda_headers SYSTEM INTERFACE ${HONE_CUDA_INCLUDE})

# The emulator has its own cuBLAS if the toolkit has the headers, which may be added later.
file(GLOB cublas_header CONFIGURE_DEPENDS ${HONE_CUDA_INCLUDE}/cublasLt.h)
list(LENGTH cublas_header HONE_EMULATES_CUBLAS)

find_library(HONE_CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
add_library(hone_clang INTERFACE)
target_link_libraries(hone_clang INTERFACE ${HONE_CLANG_LIBRARY} hone_llvm)
