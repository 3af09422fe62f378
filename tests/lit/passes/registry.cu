// A pass has one name, for --hone-disable, the log, the manual and LLVM's debugging options.
// NOT ON A GPU: it only compiles.

// RUN: rm -f %t.log && env HONE_PASS_LOG=%t.log honecc -ptx %s -o %t.ptx
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// LOG: {{^}}unroll sum{{$}}
// RUN: rm %t.log && env HONE_PASS_LOG=%t.log honecc --hone-disable=unroll -ptx %s -o %t.rolled.ptx
// RUN: not grep unroll %t.log

// RUN: not honecc --hone-disable=none -ptx %s 2>&1 | sed 's/.*choose from //; s/, /\n/g' > %t.names
// RUN: grep -x fold-tables %t.names
// RUN: while read -r name; do grep -q "\`$name\`" %root/docs/optimizations.md || exit 1; done < %t.names

// RUN: env HONE_LLVM_OPTIONS='-verify-each -print-after=hone-unroll' honecc -ptx %s -o %t.same.ptx 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PRINT
// RUN: diff %t.ptx %t.same.ptx
// PRINT: IR Dump After hone-unroll on sum

// Results depend on the required passes, so they are not bisected.
// RUN: env HONE_LLVM_OPTIONS=-opt-bisect-limit=0 honecc -ptx %s -o %t.bisected.ptx 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BISECT --implicit-check-not=hone-seal-arithmetic
// RUN: not diff -q %t.ptx %t.bisected.ptx
// BISECT: NOT running pass ({{[0-9]+}}) hone-unroll on sum

// RUN: not env HONE_LLVM_OPTIONS=-print-afterwards honecc -ptx %s -o %t.ptx 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: HONE_LLVM_OPTIONS: Unknown command line argument '-print-afterwards'

extern "C" __global__ void sum(float *out, const float *in, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i)
    total += in[i * 32 + threadIdx.x];
  out[threadIdx.x] = total;
}
