option(HONE_CHECKED "Build for finding faults: with assertions, and verifying the IR after each pass" OFF)

if(HONE_CHECKED)
  # The build type's optimisation stays, so that the tests take about as long as in a release build.
  # The assertions in LLVM's headers are on too, though not those in its library. llvm/Config/abi-breaking.h keeps
  # the layouts of the two alike, except for MCSchedClassDesc and OverflowTracking, which Hone must not use.
  add_compile_options(-UNDEBUG -D_GLIBCXX_ASSERTIONS -DHONE_CHECKED)
endif()

# Exempts a target that runs without the C++ library, or on a GPU, and so could not report an assertion.
function(hone_never_check target)
  if(HONE_CHECKED)
    target_compile_options(${target} PRIVATE -DNDEBUG -U_GLIBCXX_ASSERTIONS)
  endif()
endfunction()
