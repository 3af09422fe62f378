hone_library(measure hone_gpu hone_report)

# LD_PRELOAD cannot hold a path with spaces, so each library that is preloaded also has a name that
# no RPATH will find first.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
file(CREATE_LINK libcudart.so.13 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator/libhone_preload.so SYMBOLIC)
if(HONE_EMULATES_CUBLAS)
  foreach(library cublas cublasLt)
    file(CREATE_LINK lib${library}.so.13 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator/libhone_${library}.so SYMBOLIC)
  endforeach()
endif()
set_source_files_properties(device.cpp PROPERTIES COMPILE_DEFINITIONS HONE_EMULATES_CUBLAS=${HONE_EMULATES_CUBLAS})
