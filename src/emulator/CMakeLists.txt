# A layer of the emulator. All share the machine's options and its precompiled headers.
function(hone_emulator_library name)
  hone_library(${name} ${ARGN})
  target_precompile_headers(hone_${name} REUSE_FROM hone_machine)
  target_include_directories(hone_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Writes NAME.inc, with a line MACRO(name) for each name that the pattern's first group finds in the text.
function(hone_list_names name macro pattern text)
  string(REGEX MATCHALL "${pattern}" names "${text}")
  list(TRANSFORM names REPLACE "${pattern}" "${macro}(\\1)")
  list(REMOVE_DUPLICATES names)
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${names}\n")
endfunction()

# The libraries' version scripts hide all but the CUDA calls.
set(CMAKE_CXX_VISIBILITY_PRESET default)
file(READ ${HONE_CUDA_INCLUDE}/cuda.h driver_header)

# From the bottom up.
foreach(layer meter machine check decode instructions frontend api/core api/runtime api/driver preload)
  add_subdirectory(${layer})
endforeach()

# cuBLAS is optional, so it belongs to this folder's layer.
hone_layer(emulator hone_preload)
if(HONE_EMULATES_CUBLAS)
  add_subdirectory(blas)
else()
  message(WARNING "The emulator is built without cuBLAS, whose headers are not in ${HONE_CUDA_INCLUDE}")
endif()

# The whole emulator inside one program, for the unit tests.
add_library(hone_emulator INTERFACE)
target_link_libraries(hone_emulator INTERFACE hone_driver_api)
