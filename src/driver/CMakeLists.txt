hone_library(driver hone_dialect hone_passes hone_gpu hone_variant hone_clang)
target_compile_definitions(hone_driver PRIVATE HONE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang++"
                                               HONE_OPENMP_RUNTIME="${LLVM_LIBRARY_DIR}/libomp.so")

add_executable(honecc main.cpp)
target_link_libraries(honecc PRIVATE hone_driver)

# Meson, ccache and PyTorch recognise a CUDA compiler by its file name.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bin)
file(CREATE_LINK ../../../bin/honecc ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bin/nvcc SYMBOLIC)
