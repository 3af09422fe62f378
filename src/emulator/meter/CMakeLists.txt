hone_library(meter hone_model hone_report)
