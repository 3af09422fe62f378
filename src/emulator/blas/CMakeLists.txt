find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_library(hone_blas STATIC algebra.cpp call.cpp elements.cpp operand.cpp product.cpp)
target_link_libraries(hone_blas PUBLIC hone_cudart hone_cuda_headers PRIVATE Eigen3::Eigen)
target_precompile_headers(hone_blas PRIVATE <complex> <functional> <memory> <vector> <cublas_v2.h>)

# Its definitions would clash with the headers' declarations.
set_source_files_properties(../preload/missing_calls.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# libNAME.so.13, which exports every call that the headers declare and the pattern matches.
function(hone_blas_library name headers pattern)
  # cuSOLVER needs this one to load, though no header has it.
  set(declarations "CUBLASWINAPI cublasSetEnvironmentMode ")
  foreach(header IN LISTS headers)
    file(READ ${HONE_CUDA_INCLUDE}/${header} text)
    string(APPEND declarations "${text}")
  endforeach()
  hone_list_names(${name}_calls LIBRARY_CALL "CUBLASWINAPI[ \n]+(${pattern})" "${declarations}")
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "lib${name}.so.13 { global: ${name}*; local: *; };\n")

  add_library(hone_${name} SHARED ../preload/missing_calls.cpp ${ARGN})
  target_compile_definitions(hone_${name} PRIVATE HONE_CALL_LIST="${name}_calls.inc")
  target_include_directories(hone_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_precompile_headers(hone_${name} REUSE_FROM hone_blas)
  target_link_libraries(hone_${name} PRIVATE hone_blas)
  target_link_options(hone_${name} PRIVATE -Wl,--version-script=${exports},-Bsymbolic,-z,defs,-z,nodelete)
  set_target_properties(hone_${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.13 INSTALL_RPATH $ORIGIN
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
endfunction()

hone_blas_library(cublas "cublas_api.h;cublas.h;cublasXt.h" "cublas[A-Za-z0-9_]+"
                  handle_calls.cpp gemm_calls.cpp matrix_calls.cpp vector_calls.cpp)
hone_blas_library(cublasLt cublasLt.h "cublasLt[A-Za-z0-9_]+" descriptor_calls.cpp epilogue.cpp matmul_calls.cpp)
