hone_library(jit hone_pipeline hone_model hone_gpu)

# With its own copy of LLVM, it starts sooner and runs on machines that have none. The archives come before the
# shared LLVM that hone_pipeline asks for, which is then not needed.
llvm_map_components_to_libnames(llvm_archives NVPTXCodeGen NVPTXDesc NVPTXInfo Passes BitWriter IRReader Linker)
add_executable(hone-jit main.cpp)
target_link_libraries(hone-jit PRIVATE ${llvm_archives} hone_jit)
target_link_options(hone-jit PRIVATE -Wl,--exclude-libs,ALL,--discard-all)
