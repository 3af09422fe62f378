hone_library(variant hone_support nlohmann_json::nlohmann_json)
