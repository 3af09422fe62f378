find_path(HONE_CUPTI_INCLUDE cupti_activity.h PATHS ${HONE_CUDA_INCLUDE} ${HONE_CUDA_ROOT}/extras/CUPTI/include
          NO_DEFAULT_PATH REQUIRED)
add_library(hone_cupti_headers INTERFACE)
target_include_directories(hone_cupti_headers SYSTEM INTERFACE ${HONE_CUPTI_INCLUDE})
target_link_libraries(hone_cupti_headers INTERFACE hone_cuda_headers)

hone_layer(profiler hone_report)
add_library(hone_profiler MODULE main.cpp)
target_link_libraries(hone_profiler PRIVATE hone_report hone_cupti_headers)
target_link_options(hone_profiler PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs,-z,nodelete)
