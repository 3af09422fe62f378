hone_library(ptx hone_support)
