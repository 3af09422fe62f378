hone_library(report hone_protocol)
