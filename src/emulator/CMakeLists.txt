hone_library(emulator hone_ptx hone_model hone_gpu hone_variant hone_cuda_headers)
target_include_directories(hone_emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Each operation rounds by itself, and sqrt must vectorise.
target_compile_options(hone_emulator PRIVATE -ffp-contract=off -fno-math-errno -Wno-deprecated-declarations)
# exports.map hides all but the CUDA calls.
set_target_properties(hone_emulator PROPERTIES CXX_VISIBILITY_PRESET default)

# The names that the toolkit's runtime exports, for api/missing_calls.cpp and api/per_thread_calls.cpp.
find_file(HONE_CUDART libcudart.so.13 PATHS ${HONE_CUDA_ROOT} PATH_SUFFIXES targets/x86_64-linux/lib lib64 lib
          NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${HONE_CUDART} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _*cuda[A-Za-z0-9_]+" calls "${symbols}")
list(TRANSFORM calls REPLACE "^ (.+)(_ptsz|_ptds)$" "PER_THREAD_CALL(\\1, \\2)")
list(TRANSFORM calls REPLACE "^ (.+)$" "RUNTIME_CALL(\\1)")
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT runtime_calls.inc CONTENT "${calls}\n")

add_library(hone_cudart SHARED $<TARGET_OBJECTS:hone_emulator>)
target_link_libraries(hone_cudart PRIVATE hone_emulator)
target_link_options(hone_cudart PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,-Bsymbolic,-z,defs,-z,nodelete)
set_target_properties(hone_cudart PROPERTIES OUTPUT_NAME cudart SUFFIX .so.13
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_precompile_headers(hone_emulator PRIVATE <algorithm> <chrono> <cmath> <deque> <functional> <map> <memory>
                          <mutex> <set> <span> <thread> <unordered_map> <fmt/format.h>)
