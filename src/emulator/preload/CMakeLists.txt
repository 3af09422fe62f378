# The shared libraries that take the toolkit's place. This layer has no archive, as the weak definitions in one would
# hide the real ones.
hone_layer(preload hone_driver_api)

# The names that the toolkit's runtime exports.
find_file(HONE_CUDART libcudart.so.13 PATHS ${HONE_CUDA_ROOT} PATH_SUFFIXES targets/x86_64-linux/lib lib64 lib
          NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${HONE_CUDART} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _*cuda[A-Za-z0-9_]+" calls "${symbols}")
list(TRANSFORM calls REPLACE "^ (.+)(_ptsz|_ptds)$" "PER_THREAD_CALL(\\1, \\2)")
list(TRANSFORM calls REPLACE "^ (.+)$" "LIBRARY_CALL(\\1)")
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT runtime_calls.inc CONTENT "${calls}\n")

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(hone_cudart SHARED missing_calls.cpp per_thread_calls.cpp)
target_include_directories(hone_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hone_cudart PRIVATE HONE_CALL_LIST="runtime_calls.inc")
target_link_libraries(hone_cudart PRIVATE hone_driver_api)
# Nothing refers to the entry points.
set_property(TARGET hone_cudart PROPERTY LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,hone_driver_api,hone_runtime_api)
target_link_options(hone_cudart PRIVATE -Wl,--version-script=${exports},-Bsymbolic,-z,defs,-z,nodelete)
set_target_properties(hone_cudart PROPERTIES OUTPUT_NAME cudart SUFFIX .so.13 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)

# The driver's names come from its header, as a toolkit need not have its stub library. OpenGL's have their own.
string(REGEX REPLACE "__CUDA_API_PTSZ\\((cu[A-Za-z0-9_]+)\\)" "CUDAAPI \\1 CUDAAPI \\1_ptsz" driver_names "${driver_header}")
string(REGEX REPLACE "__CUDA_API_PTDS\\((cu[A-Za-z0-9_]+)\\)" "CUDAAPI \\1 CUDAAPI \\1_ptds" driver_names "${driver_names}")
string(REGEX REPLACE "#define cu[A-Za-z0-9]+ +(cu[A-Za-z0-9_]+)" "CUDAAPI \\1" driver_names "${driver_names}")
foreach(header cudaGL.h cudaProfiler.h)
  if(EXISTS ${HONE_CUDA_INCLUDE}/${header})
    file(READ ${HONE_CUDA_INCLUDE}/${header} more_names)
    string(APPEND driver_names "${more_names}")
  endif()
endforeach()
hone_list_names(driver_symbols DRIVER_SYMBOL "CUDAAPI[ \n]+(cu[A-Z][A-Za-z0-9_]+)" "${driver_names}")

add_library(hone_cuda SHARED driver_library.cpp)
target_include_directories(hone_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hone_cuda PRIVATE hone_cudart)
target_link_options(hone_cuda PRIVATE -Wl,-z,defs,-z,nodelete)
set_target_properties(hone_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)

add_library(hone_redirect MODULE compilers.cpp curand.cpp real_calls.cpp redirect.cpp)
target_link_libraries(hone_redirect PRIVATE hone_cuda_headers)
target_compile_definitions(hone_redirect PRIVATE HONE_EMULATES_CUBLAS=${HONE_EMULATES_CUBLAS})
# It starts before every other library, the C++ runtime included, and so must not need that.
# Optimisation removes the checks in std::string_view that would throw.
target_compile_options(hone_redirect PRIVATE -fno-exceptions -O2)
target_link_options(hone_redirect PRIVATE -nostdlib++ -Wl,-z,initfirst,-z,defs)
hone_never_check(hone_redirect)
set_target_properties(hone_redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
set_target_properties(hone_cuda hone_redirect PROPERTIES CXX_VISIBILITY_PRESET hidden)
