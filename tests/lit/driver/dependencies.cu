// Make rules list the headers of both sides, and -E shows the device side.
// RUN: rm -rf %t && mkdir -p "%t/my headers" %t/out && cd %t
// RUN: touch "my headers/host.h" "my headers/device.h"
// RUN: honecc -MM -MP "-Imy headers" %s | FileCheck -DTARGET=dependencies.o --check-prefixes=CHECK,PHONY %s
// RUN: honecc -c -MMD "-Imy headers" %s -o out/x.o
// RUN: FileCheck -DTARGET=out/x.o --implicit-check-not=cuda_runtime.h %s < out/x.d
// CHECK: [[TARGET]] : \
// CHECK-NEXT: dependencies.cu \
// CHECK-NEXT: my\ headers/device.h \
// CHECK-NEXT: my\ headers/host.h{{$}}
// PHONY: my\ headers/host.h:

// RUN: honecc -E -arch=sm_86 -MD -MT all -MF rule "-Imy headers" %s | FileCheck --check-prefix=TEXT %s
// RUN: FileCheck --check-prefix=SYSTEM %s < rule
// TEXT: int architecture = 860;
// SYSTEM: all :
// SYSTEM: cuda_runtime.h

#ifdef __CUDA_ARCH__
#include <device.h>
int architecture = __CUDA_ARCH__;
#else
#include <host.h>
#endif
