hone_library(model hone_ptx hone_gpu)
