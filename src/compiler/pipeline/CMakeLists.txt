hone_compiler_library(pipeline hone_numerics hone_ordering hone_workarounds hone_optimize hone_facts
                      hone_tables hone_transforms hone_virtual_calls hone_summary hone_workload)

# Runs any of the passes alone on text: opt -load-pass-plugin=libhone_opt.so -passes=hone-...
add_library(hone_opt MODULE plugin/main.cpp)
target_link_libraries(hone_opt PRIVATE hone_pipeline)
