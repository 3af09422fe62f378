// RUN: rm -rf %t && mkdir %t && cd %t

// Build systems ask the host compiler for its version through nvcc, with a source that does not exist.
// RUN: honecc .c -Xcompiler "-dumpfullversion -dumpversion" > version && gcc -dumpfullversion | diff - version

// Options that Clang lacks, or whose values it lacks, are left out or translated. Code that g++ passes without
// a warning passes, and a library that is named through -Xlinker comes after the objects.
// RUN: honecc %s -o program -Xlinker --as-needed,-lquadmath -Werror all-warnings \
// RUN:   -Xcompiler -Werror,-Wall,-Wextra,-Wpedantic,-Wmissing-noreturn,-Wcast-align,-Wno-maybe-uninitialized \
// RUN:   -Xcompiler -fno-gnu-unique,-ftree-loop-vectorize,-finline-limit=900,-fmax-errors=3,-flto=auto,-mtune=intel \
// RUN:   -Xcompiler -fabi-version=11,-fconstexpr-ops-limit=100000000,-fconstexpr-loop-limit=2000000,-malign-data=abi \
// RUN:   -Xcompiler "--param inline-unit-growth=50 -dumpbase base -fprofile-use -Wno-missing-profile -DKEPT" 2>&1 | count 0
// RUN: ./program
// RUN: honecc -E -Xcompiler -Ofast,-ffp-contract=off %s -DKEPT 2> messages | grep 'optimised = 1' && count 0 < messages
// RUN: honecc %s -o checked -DKEPT -lquadmath -Xcompiler -fabi-version=11,-fconstexpr-loop-limit=2000000 \
// RUN:   -forward-unknown-to-host-compiler -fsanitize=undefined,bounds-strict -mindirect-branch=thunk
// RUN: honecc %s -o threads -DKEPT -lquadmath -Xcompiler -fabi-version=11,-fconstexpr-loop-limit=2000000 \
// RUN:   -Xcompiler -fsanitize=thread,-ftime-report
// RUN: not ./checked past 2>&1 | grep 'index 2 out of bounds' && llvm-nm checked | grep __llvm_retpoline

// A file of options is read, and an option for the linker is no question to the compiler.
// RUN: echo "-fipa-pta '-DKEPT' -fabi-version=11 -fconstexpr-ops-limit=99999999" > options
// RUN: honecc -c %s -Xcompiler -flto,@options,-Xlinker,--version -o file.o && test -f file.o

// RUN: not honecc -c %s -Xcompiler -Wall,-Werror -DSIGNS 2>&1 | grep 'error: comparison of integers of different'
// RUN: not honecc -c %s -Xcompiler -fno-such-option 2>&1 | grep 'g++: error: unrecognized command-line option'
// RUN: not honecc -c %s -Xcompiler -funsigned-bitfields 2>&1 | grep 'error: -funsigned-bitfields changes what host'
// RUN: not honecc -c %s -Xcompiler -fexec-charset=IBM1047 2>&1 | grep 'error: -fexec-charset=IBM1047 changes'
// RUN: honecc --dryrun -c %s -Xcompiler -fharden-compares 2>&1 | grep 'warning: -fharden-compares does not protect'

#include <array>
#include <cstdlib>

#ifdef SIGNS
bool isLess(int a, unsigned b) { return a < b; }
#else
#ifndef KEPT
#error "an option after one that was left out is lost"
#endif
static_assert(__GXX_ABI_VERSION == 1011);

constexpr long sumBelow(long end) {
  long sum = 0;
  for (long term = 0; term < end; ++term)
    sum += term;
  return sum;
}
static_assert(sumBelow(1100000) > 0);
#endif

#ifdef __OPTIMIZE__
bool optimised = __OPTIMIZE__;
#endif

struct Pairs {
  int first[2], second[2];
};

__device__ int ignores(int parameter) { return 0; }
__global__ void compares(int *out, unsigned limit) { *out = *out < limit ? ignores(1) : 0; }

void giveUp() { std::abort(); }
int *asInts(char *bytes) { return (int *)bytes; }
int call(int (*function)()) { return function(); }

extern "C" __float128 sqrtq(__float128);

int main(int count, char **) {
  const Pairs pairs = {0, 2, 3, 4};
  return sqrtq(count + 3) != pairs.first[count];
}
