// As under g++, the pragma does not make the host's code larger.
// RUN: honecc -O3 -c %s -o %t.o && llvm-objdump -dr %t.o | grep -c 'PLT32.*visit' | FileCheck %s
// CHECK: {{^[1-8]$}}

extern "C" void visit(int);

void visitAll() {
#pragma unroll
  for (int i = 0; i < 500; ++i)
    visit(i);
}
