# A static library hone_NAME from the current folder's sources, main.cpp aside.
function(hone_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(hone_${name} STATIC ${sources})
  target_link_libraries(hone_${name} PUBLIC ${ARGN})
endfunction()
