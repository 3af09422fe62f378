hone_emulator_library(driver_api hone_runtime_api)

hone_list_names(driver_errors DRIVER_ERROR "\n +(CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+) += " "${driver_header}")
# The driver has a type for each signature that a call has had, such as PFN_cuCtxCreate_v3020.
file(GLOB type_headers ${HONE_CUDA_INCLUDE}/cuda*Typedefs.h)
foreach(header IN LISTS type_headers)
  file(READ ${header} text)
  string(REGEX REPLACE "PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)" "<\\1, \\2>" text "${text}")
  string(APPEND driver_types "${text}")
endforeach()
hone_list_names(driver_forms DRIVER_FORM "<(cu[A-Za-z0-9]+, [0-9]+)>" "${driver_types}")
