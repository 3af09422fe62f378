// The checks of all suites' programs. They print to stdout, as many tests send stderr to a log.
#pragma once

#include <cstdio>
#include <cstdlib>

inline void expectEqual(long long found, long long expected, const char *text, const char *file, int line) {
  if (found == expected)
    return;
  std::printf("%s:%d: %s is %lld, not %lld\n", file, line, text, found, expected);
  std::exit(1);
}

#define EXPECT_EQ(found, expected) expectEqual(found, expected, #found, __FILE__, __LINE__)
#define EXPECT(condition) expectEqual(static_cast<bool>(condition), true, #condition, __FILE__, __LINE__)
/// For a call of CUDA's or of one of its libraries.
#define SUCCEEDS(call) EXPECT_EQ(call, 0)
