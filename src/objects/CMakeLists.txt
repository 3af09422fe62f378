hone_headers(objects)

# Device code that ships as bitcode. honecc links it into the modules whose objects it packs.
add_library(hone_objects_bitcode OBJECT allocator.cpp)
target_compile_options(hone_objects_bitcode PRIVATE --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx70
                       -nogpulib -Qunused-arguments -emit-llvm -O2 -g0 -ffreestanding -fconvergent-functions
                       -fno-exceptions -fno-sanitize=all -fno-unroll-loops -fno-vectorize -fno-slp-vectorize)
hone_never_check(hone_objects_bitcode)

set(bitcode ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/objects.bc)
add_custom_command(OUTPUT ${bitcode} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:hone_objects_bitcode> ${bitcode}
                   DEPENDS hone_objects_bitcode $<TARGET_OBJECTS:hone_objects_bitcode>)
add_custom_target(hone_objects_installed ALL DEPENDS ${bitcode})
