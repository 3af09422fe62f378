hone_add_folders(.)
hone_library(runtime hone_runtime_variants)

add_library(hone_runtime_library SHARED main.cpp)
target_link_libraries(hone_runtime_library PRIVATE hone_runtime)
target_link_options(hone_runtime_library PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,--no-undefined)
set_target_properties(hone_runtime_library PROPERTIES OUTPUT_NAME hone_runtime SOVERSION 1)
