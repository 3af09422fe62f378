hone_library(cli hone_gpu hone_variant)

add_executable(hone main.cpp)
target_link_libraries(hone PRIVATE hone_cli)
add_dependencies(hone honecc)

# LD_PRELOAD cannot hold a path with spaces, so the emulator also has a name that no RPATH will find first.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
file(CREATE_LINK libcudart.so.13 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator/libhone_preload.so SYMBOLIC)
