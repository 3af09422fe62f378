# Every folder here includes much the same of LLVM, which is precompiled once, for ir/.
function(hone_compiler_library name)
  hone_library(${name} ${ARGN})
  target_compile_options(hone_${name} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  if(NOT name STREQUAL ir)
    target_precompile_headers(hone_${name} REUSE_FROM hone_ir)
  endif()
endfunction()

foreach(folder ir analysis schedule workload numerics ordering workarounds optimize facts tables transforms virtual_calls summary host
               pipeline)
  add_subdirectory(${folder})
endforeach()
