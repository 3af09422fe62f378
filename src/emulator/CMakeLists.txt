# hone_emulator is all but library/, whose weak definitions would hide the real ones in an archive.
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp api/driver/*.cpp check/*.cpp decode/*.cpp instructions/*.cpp machine/*.cpp)
add_library(hone_emulator STATIC ${sources})
target_link_libraries(hone_emulator PUBLIC hone_ptx hone_model hone_gpu hone_cache hone_report hone_cuda_headers)
hone_layer(emulator hone_model hone_cache hone_report)
# Each operation rounds by itself, and sqrt must vectorise.
target_compile_options(hone_emulator PUBLIC -ffp-contract=off -fno-math-errno -Wno-deprecated-declarations)
target_precompile_headers(hone_emulator PRIVATE <algorithm> <chrono> <cmath> <deque> <functional> <map> <memory>
                          <mutex> <set> <span> <thread> <unordered_map> <fmt/format.h>)

# Writes NAME.inc, with a line MACRO(name) for each name that the pattern's first group finds in the text.
function(hone_list_names name macro pattern text)
  string(REGEX MATCHALL "${pattern}" names "${text}")
  list(TRANSFORM names REPLACE "${pattern}" "${macro}(\\1)")
  list(REMOVE_DUPLICATES names)
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${names}\n")
endfunction()

file(READ ${HONE_CUDA_INCLUDE}/driver_types.h runtime_types)
file(READ ${HONE_CUDA_INCLUDE}/cuda.h driver_header)
hone_list_names(runtime_errors RUNTIME_ERROR "\n +(cudaSuccess|cudaError[A-Za-z0-9]+) += " "${runtime_types}")
hone_list_names(driver_errors DRIVER_ERROR "\n +(CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+) += " "${driver_header}")
# The driver has a type for each signature that a call has had, such as PFN_cuCtxCreate_v3020.
file(GLOB type_headers ${HONE_CUDA_INCLUDE}/cuda*Typedefs.h)
foreach(header IN LISTS type_headers)
  file(READ ${header} text)
  string(REGEX REPLACE "PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)" "<\\1, \\2>" text "${text}")
  string(APPEND driver_types "${text}")
endforeach()
hone_list_names(driver_forms DRIVER_FORM "<(cu[A-Za-z0-9]+, [0-9]+)>" "${driver_types}")
target_include_directories(hone_emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The names that the toolkit's runtime exports, for library/.
find_file(HONE_CUDART libcudart.so.13 PATHS ${HONE_CUDA_ROOT} PATH_SUFFIXES targets/x86_64-linux/lib lib64 lib
          NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${HONE_CUDART} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _*cuda[A-Za-z0-9_]+" calls "${symbols}")
list(TRANSFORM calls REPLACE "^ (.+)(_ptsz|_ptds)$" "PER_THREAD_CALL(\\1, \\2)")
list(TRANSFORM calls REPLACE "^ (.+)$" "LIBRARY_CALL(\\1)")
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT runtime_calls.inc CONTENT "${calls}\n")

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
add_library(hone_cudart SHARED library/missing_calls.cpp library/per_thread_calls.cpp)
target_include_directories(hone_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hone_cudart PRIVATE HONE_CALL_LIST="runtime_calls.inc")
target_link_libraries(hone_cudart PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,hone_emulator>)
target_link_options(hone_cudart PRIVATE -Wl,--version-script=${exports},-Bsymbolic,-z,defs,-z,nodelete)
set_target_properties(hone_cudart PROPERTIES OUTPUT_NAME cudart SUFFIX .so.13 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
# exports.map hides all but the CUDA calls.
set_target_properties(hone_emulator hone_cudart PROPERTIES CXX_VISIBILITY_PRESET default)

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

add_library(hone_cuda SHARED library/driver_library.cpp)
target_include_directories(hone_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hone_cuda PRIVATE hone_cudart)
target_link_options(hone_cuda PRIVATE -Wl,-z,defs,-z,nodelete)
set_target_properties(hone_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)

if(HONE_EMULATES_CUBLAS)
  add_subdirectory(blas)
else()
  message(WARNING "The emulator is built without cuBLAS, whose headers are not in ${HONE_CUDA_INCLUDE}")
endif()
