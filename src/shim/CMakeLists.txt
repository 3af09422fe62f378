hone_headers(shim)

# These ship as bitcode, which honecc links into each object's host module.
add_custom_target(hone_shim_installed ALL)
foreach(name IN ITEMS shim openmp coverage)
  set(objects hone_${name}_bitcode)
  add_library(${objects} OBJECT ${name}.cpp)
  target_link_libraries(${objects} PRIVATE hone_cuda_headers)
  target_compile_options(${objects} PRIVATE -emit-llvm -O2 -g0 -fno-exceptions -fno-sanitize=all)
  hone_never_check(${objects})

  set(bitcode ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}.bc)
  add_custom_command(OUTPUT ${bitcode} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:${objects}> ${bitcode}
                     DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>)
  target_sources(hone_shim_installed PRIVATE ${bitcode})
endforeach()
