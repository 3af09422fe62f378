# Notes that the current folder is the layer hone_NAME, and may include the headers of the other layers named.
# tests/lit/source/layering.test holds every include to that.
function(hone_layer name)
  list(JOIN ARGN " " used)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  file(APPEND ${PROJECT_BINARY_DIR}/layers.txt "${folder} hone_${name} ${used}\n")
endfunction()
file(WRITE ${PROJECT_BINARY_DIR}/layers.txt "")

# A layer that is a static library of the current folder's sources, main.cpp aside, and links the others.
function(hone_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(hone_${name} STATIC ${sources})
  target_link_libraries(hone_${name} PUBLIC ${ARGN})
  hone_layer(${name} ${ARGN})
endfunction()

# A layer of which others take only headers.
function(hone_headers name)
  add_library(hone_${name} INTERFACE)
  target_link_libraries(hone_${name} INTERFACE ${ARGN})
  hone_layer(${name} ${ARGN})
endfunction()

# Adds each folder in the given one that has a CMakeLists.txt.
function(hone_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
