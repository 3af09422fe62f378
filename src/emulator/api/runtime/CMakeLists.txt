hone_emulator_library(runtime_api hone_api_core)
target_include_directories(hone_runtime_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../core)
