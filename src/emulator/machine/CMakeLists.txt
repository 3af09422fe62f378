hone_library(machine hone_meter hone_cuda_headers)
# Each operation rounds by itself, and sqrt must vectorise.
target_compile_options(hone_machine PUBLIC -ffp-contract=off -fno-math-errno -Wno-deprecated-declarations)
target_precompile_headers(hone_machine PRIVATE <algorithm> <chrono> <cmath> <deque> <functional> <map> <memory>
                          <mutex> <set> <span> <thread> <unordered_map> <fmt/format.h>)
# Without times in the precompiled header, ccache can share its users between build folders.
target_compile_options(hone_machine PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
