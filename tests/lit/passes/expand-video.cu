// Word-wide arithmetic gives what the video instructions give, for every pair of edge values in every field.
// ON A GPU:
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate %t
// RUN: honecc -arch=sm_80 -cudart shared %s -o %t && %emulate %t
// RUN: honecc -arch=sm_90 -ptx -DEXPANDED_ALONE %s -o - | FileCheck %s --implicit-check-not='{{v(add|sub|set|min|max|avrg)[24]}}'
// CHECK: add.u16x2
#include "../variants/Inputs/testing.h"

// The pass knows no statement in braces.
#ifdef EXPANDED_ALONE
#define ORIGINAL(text) original = a
#else
#define ORIGINAL(text) asm("{" text " %0, %1, %2, %3;}" : "=r"(original) : "r"(a), "r"(b), "r"(c))
#endif
#define FORM(text)                                                                                           \
  asm(text " %0, %1, %2, %3;" : "=r"(expanded) : "r"(a), "r"(b), "r"(c));                                    \
  ORIGINAL(text);                                                                                            \
  if (expanded != original && atomicAdd(wrong, 1) < 8)                                                       \
    printf(text " of %x and %x is %x, not %x\n", a, b, expanded, original);
#define TYPED(name, type, option) FORM(name type type type option)
#define TEST(count, type, test) FORM("vset" count type type test)
// clang-format off
#define FORMS(count, type) \
  TYPED("vadd" count, type, "") TYPED("vadd" count, type, ".sat") TYPED("vsub" count, type, "") \
  TYPED("vsub" count, type, ".sat") TYPED("vavrg" count, type, "") TYPED("vmin" count, type, "") \
  TYPED("vmax" count, type, "") TYPED("vabsdiff" count, type, "") TYPED("vabsdiff" count, type, ".sat") \
  TYPED("vabsdiff" count, type, ".add") TEST(count, type, ".eq") TEST(count, type, ".ne") \
  TEST(count, type, ".lt") TEST(count, type, ".le") TEST(count, type, ".gt") TEST(count, type, ".ge")
// clang-format on

__device__ unsigned wordOf(unsigned number) {
  constexpr unsigned char edges[] = {0, 1, 0x7f, 0x80, 0x81, 0xfe, 0xff, 0x35};
  unsigned word = 0;
  for (int field = 0; field < 4; ++field)
    word = word << 8 | edges[number >> 3 * field & 7];
  return word;
}

__global__ void compare(unsigned *wrong) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, mixed = i * 2654435761U;
  const unsigned a = wordOf(i % 64 | mixed >> 20 & ~63), b = wordOf(i / 64 % 64 | mixed >> 8 & ~63),
                 c = mixed;
  unsigned expanded, original;
  FORMS("2", ".u32") FORMS("2", ".s32") FORMS("4", ".u32") FORMS("4", ".s32")
}

int main() {
  unsigned *wrong = zeros<unsigned>(1);
  compare<<<64, 256>>>(wrong);
  EXPECT(download(wrong, 1)[0] == 0);
}
