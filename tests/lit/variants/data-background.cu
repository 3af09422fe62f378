// In the default mode the snapshot stalls nothing, the next run starts with the variant, and a switch keeps the
// data off the disk.
// ON A GPU: -I %S/Inputs
// RUN: %build
// RUN: %run-auto %t 3 %t.log
// RUN: grep 'divide<0>.*loaded.* with 32 bytes of arg0' %t.log
// RUN: find %t.cache/variants -perm /077 | count 0

// RUN: %run-auto %t 3
// RUN: not grep 'compiling for its data' %t.log
// RUN: FileCheck %s --check-prefix=CACHED < %t.log
// CACHED: divide<0>{{.*}} with 32 bytes of arg0
// CACHED-NOT: its data has changed
// CACHED: queued

// With other data the variant from the cache misses, and gets a successor.
// RUN: %run-auto %t 4 %t.log
// RUN: grep 'its data has changed' %t.log

// RUN: grep -rl hone_checks %t.cache
// RUN: rm -r %t.cache && env HONE_SPECIALIZE_DATA=memory %run-eager %t 3
// RUN: grep 'with 32 bytes of arg0' %t.log
// RUN: not grep -rl hone_checks %t.cache
// RUN: env HONE_SPECIALIZE_DATA=memory %run-eager %t 3
// RUN: grep 'compiling for its data' %t.log
// RUN: %run-eager %t 3
// RUN: grep -rl hone_checks %t.cache

// RUN: env HONE_SPECIALIZE_DATA=off %run-eager %t 3
// RUN: not grep 'data\|bytes' %t.log
// RUN: env HONE_SPECIALIZE_DATA=no %run-eager %t 3
// RUN: grep 'HONE_SPECIALIZE_DATA=no is not on, memory or off' %t.log

// Nor does `verify` wait long for a stream that waits for the program.
// RUN: env HONE_SPECIALIZE=verify HONE_CACHE_DIR=%t.cache timeout 50 %emulate %t 3
#include "dividers.h"

#include <chrono>
#include <fstream>
#include <sstream>

__global__ void hold(volatile int *released) {
  while (!*released) {
  }
}

/// Whether the log shows that a variant has been compiled for the data, and loaded since.
bool isSpecialized(const char *log) {
  std::stringstream text;
  text << std::ifstream(log).rdbuf();
  return text.str().find("bytes of arg0", text.str().find("compiling for its data")) != std::string::npos;
}

int main(int argc, char **argv) {
  constexpr int blocks = 32;
  const std::vector<int> divisors = divisorsFrom(argc > 1 ? std::atoi(argv[1]) : 3);
  const int *table = upload(divisors);
  int *out = zeros<int>(blocks * threads), *released = nullptr;
  CUDA(cudaHostAlloc(&released, sizeof(int), cudaHostAllocMapped));
  const auto launch = [&] { divide<0><<<blocks, threads>>>(table, count, out); };
  launch();

  // The kernel gets hot while the stream cannot move.
  *released = 0;
  hold<<<1, 1>>>(released);
  for (int i = 0; i < 20; ++i)
    launch();
  std::fputs("queued\n", stderr);
  *static_cast<volatile int *>(released) = 1;
  EXPECT(isDividedBy(out, divisors));

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (argc > 2 && !isSpecialized(argv[2]) && std::chrono::steady_clock::now() < deadline) {
    launch();
    CUDA(cudaDeviceSynchronize());
    EXPECT(isDividedBy(out, divisors));
  }
}
