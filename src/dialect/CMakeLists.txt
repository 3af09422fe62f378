hone_add_folders(.)
hone_library(dialect hone_dialect_warnings hone_support hone_clang)
target_compile_definitions(hone_dialect PRIVATE
                           HONE_CLANG_WRAPPERS="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/cuda_wrappers")

# The public headers are copied too, so that a CUDA source finds them wherever Hone is installed.
foreach(folder ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  foreach(header IN LISTS headers)
    configure_file(${folder}/${header} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headers/${header} COPYONLY)
  endforeach()
endforeach()
