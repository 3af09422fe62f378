hone_layer(redirect hone_emulator)
add_library(hone_redirect MODULE compilers.cpp curand.cpp real_calls.cpp redirect.cpp)
target_link_libraries(hone_redirect PRIVATE hone_cuda_headers)
target_compile_definitions(hone_redirect PRIVATE HONE_EMULATES_CUBLAS=${HONE_EMULATES_CUBLAS})
# It starts before every other library, the C++ runtime included, and so must not need that.
target_compile_options(hone_redirect PRIVATE -fno-exceptions)
target_link_options(hone_redirect PRIVATE -nostdlib++ -Wl,-z,initfirst,-z,defs)
hone_never_check(hone_redirect)
set_target_properties(hone_redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emulator)
