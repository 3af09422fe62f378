hone_library(cache hone_protocol)
