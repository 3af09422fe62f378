# The shim ships as bitcode, which honecc links into each object's host module.
add_library(hone_shim_bitcode OBJECT shim.cpp)
target_link_libraries(hone_shim_bitcode PRIVATE hone_cuda_headers)
target_compile_options(hone_shim_bitcode PRIVATE -emit-llvm -O2 -g0 -fno-exceptions -fno-sanitize=all)

set(shim ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/shim.bc)
add_custom_command(OUTPUT ${shim} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:hone_shim_bitcode> ${shim}
                   DEPENDS hone_shim_bitcode $<TARGET_OBJECTS:hone_shim_bitcode>)
add_custom_target(hone_shim ALL DEPENDS ${shim})
