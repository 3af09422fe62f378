hone_add_folders(.)
hone_library(tune hone_tune_output)

# The layers from run/ up have the emulator's compile options, so spec/ cannot share their header.
foreach(layer hone_tune_spec hone_tune_run)
  target_precompile_headers(${layer} PRIVATE <filesystem> <functional> <random> <set> <fmt/ranges.h> <nlohmann/json.hpp>)
endforeach()
foreach(layer hone_tune_search hone_tune_output hone_tune)
  target_precompile_headers(${layer} REUSE_FROM hone_tune_run)
endforeach()
