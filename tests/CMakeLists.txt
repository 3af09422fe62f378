# Each folder under unit/ is one GoogleTest program for the library of the same name.
file(GLOB unit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(name IN LISTS unit_folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE hone_${name} hone_cuda_headers GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit.${name} COMMAND ${name}_test)
endforeach()

# Each folder under lit/ is one suite of scripts that run Hone as a user does.
file(GLOB lit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true lit/*)
configure_file(lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
foreach(folder IN LISTS lit_folders)
  cmake_path(GET folder FILENAME name)
  if(IS_DIRECTORY ${folder} AND NOT name MATCHES "^(Inputs|__pycache__)$")
    add_test(NAME lit.${name}
             COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar ${CMAKE_CURRENT_BINARY_DIR}/lit/${name})
  endif()
endforeach()

# With these before the emulator on the library path, Hone takes the paths that it takes on a GPU.
add_library(fake_driver SHARED fake_gpu/driver.cpp)
add_library(fake_cupti SHARED fake_gpu/cupti.cpp)
target_link_libraries(fake_cupti PRIVATE hone_cupti_headers)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SUFFIX .so.13)
set_target_properties(fake_driver fake_cupti PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_gpu)
