file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
add_executable(hone-bench ${runner_sources})
target_link_libraries(hone-bench PRIVATE hone_measure CLI11::CLI11)
target_precompile_headers(hone-bench PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp>)

# An ordinary CUDA program, which finds the runtime as any other does.
file(GLOB forms_sources CONFIGURE_DEPENDS forms/*.cpp)
add_executable(hone-forms ${forms_sources})
target_link_libraries(hone-forms PRIVATE hone_support hone_cuda_headers ${HONE_CUDART})
set_target_properties(hone-forms PROPERTIES SKIP_BUILD_RPATH ON)
