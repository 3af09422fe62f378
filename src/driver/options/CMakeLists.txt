# nvcc's command line. It needs no LLVM, so that `hone` can read one too.
hone_library(driver_options hone_protocol hone_dialect_warnings)
