hone_library(selftest hone_runtime_checks)

add_executable(hone-selftest main.cpp)
target_link_libraries(hone-selftest PRIVATE hone_selftest)
