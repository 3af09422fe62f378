hone_library(cli hone_driver_options hone_measure hone_tune hone_cache)
target_link_libraries(hone_cli PRIVATE CLI11::CLI11)
target_compile_definitions(hone_cli PRIVATE HONE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang++")

add_executable(hone main.cpp)
target_link_libraries(hone PRIVATE hone_cli)
add_dependencies(hone honecc hone-selftest)
