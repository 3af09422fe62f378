hone_add_folders(.)
hone_library(driver hone_driver_options hone_dialect hone_pipeline hone_host hone_gpu hone_cache hone_clang)
target_compile_definitions(hone_driver PRIVATE HONE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang++"
                                               HONE_OPENMP_RUNTIME="${LLVM_LIBRARY_DIR}/libomp.so")

add_executable(honecc main.cpp)
target_link_libraries(honecc PRIVATE hone_driver)

# Tools recognise a compiler by its file name. For sccache's, see compiler_caches.h.
foreach(name bin/nvcc sccache/c++)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
  file(CREATE_LINK ../../../bin/honecc ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()
