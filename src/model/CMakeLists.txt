hone_library(model hone_ptx)
