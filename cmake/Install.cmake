# Programs find their parts as ../lib/hone, so these folders are fixed and an installation can be moved.
install(TARGETS honecc hone hone-jit hone-selftest DESTINATION bin)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} DESTINATION lib PATTERN libhone_opt.so EXCLUDE)
install(DIRECTORY include/hone DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/hone)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/hone)

# A program that was built on another machine asks the loader for the runtime by this name.
file(CREATE_LINK hone/libhone_runtime.so.1 ${PROJECT_BINARY_DIR}/lib/libhone_runtime.so.1 SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/lib/libhone_runtime.so.1 DESTINATION lib)

# Many a setup.py takes the toolkit to be two folders above nvcc, which for lib/hone/bin/nvcc is lib/hone. So
# that has the toolkit's headers and libraries, by way of one link. Each header has a link of its own, lest an
# older Hone, whose own headers lay in lib/hone/include, be installed into the toolkit.
block()
  set(top ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${HONE_CUDA_ROOT} ${top}/cuda SYMBOLIC)
  file(RELATIVE_PATH includes ${HONE_CUDA_ROOT} ${HONE_CUDA_INCLUDE})
  string(REGEX REPLACE include/?$ lib libraries ${includes})
  if(EXISTS ${HONE_CUDA_ROOT}/lib64)
    set(libraries lib64)
  endif()
  file(CREATE_LINK cuda/${libraries} ${top}/lib64 SYMBOLIC)
  file(REMOVE_RECURSE ${top}/include)
  file(MAKE_DIRECTORY ${top}/include)
  file(GLOB headers RELATIVE ${HONE_CUDA_INCLUDE} ${HONE_CUDA_INCLUDE}/*)
  foreach(header IN LISTS headers)
    file(CREATE_LINK ../cuda/${includes}/${header} ${top}/include/${header} SYMBOLIC)
  endforeach()
endblock()
# A staged installation is for other machines.
install(CODE [[if(NOT "$ENV{DESTDIR}" STREQUAL "")
  file(CREATE_LINK /usr/local/cuda "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/hone/cuda" SYMBOLIC)
endif()]])

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME hone)
set(CPACK_PACKAGE_CONTACT "The Hone project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CUDA compiler that takes nvcc's place")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "honecc takes nvcc's options, and also compiles variants of each kernel for
the launches that really happen. hone runs programs on a GPU or an emulator.
Both need a CUDA 13 toolkit, which may be installed in any way.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps does not find: the host compiler, ar, Clang's headers, LLVM behind a link, and OpenMP.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, binutils, libclang-common-${LLVM_VERSION_MAJOR}-dev, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libomp-${LLVM_VERSION_MAJOR}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit-13-0")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
