hone_library(tune hone_driver_options hone_frontend hone_measure nlohmann_json::nlohmann_json)
target_precompile_headers(hone_tune PRIVATE <filesystem> <functional> <random> <set> <fmt/ranges.h> <nlohmann/json.hpp>)
