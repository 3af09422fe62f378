hone_library(protocol hone_support hone_shim nlohmann_json::nlohmann_json)
