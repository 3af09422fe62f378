// A diagnostic appears once, and a failed compilation leaves no file, temporary or not.
// RUN: rm -rf %t && mkdir -p %t/tmp && cd %t && export TMPDIR=%t/tmp
// RUN: not honecc -DBROKEN %s -o broken 2>&1 | FileCheck --check-prefix=BROKEN --implicit-check-not=error: %s
// RUN: not honecc -DBAD_PTX -c -MD %s 2>&1 | FileCheck --check-prefix=BAD-PTX %s
// RUN: not honecc -Werror all-warnings -c %s 2>&1 | FileCheck --check-prefix=WERROR %s
// RUN: test "$(find . -mindepth 1)" = ./tmp

// RUN: honecc -c %s -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80 2>&1 \
// RUN:   | FileCheck --implicit-check-not=warning: %s

#ifdef BROKEN
// BROKEN: diagnostics.cu:[[@LINE+1]]:13: error: use of undeclared identifier 'missing'
int value = missing;
#endif

#ifdef BAD_PTX
// BAD-PTX: diagnostics.cu:[[@LINE+1]]: error: ptxas: {{.*}}frobnicate
__global__ void kernel() { asm("frobnicate;"); }
#endif

// CHECK-DAG: diagnostics.cu:[[@LINE+2]]:{{.*}} warning: division by zero
// WERROR: diagnostics.cu:[[@LINE+1]]:{{.*}} error: division by zero
int divide(int x) { return x / 0; }

#ifndef __CUDA_ARCH__
// CHECK-DAG: warning: "only on the host"
#warning "only on the host"
#endif
