// The CUDA headers are precompiled once, and the result is what reading them as text gives.
// RUN: rm -rf %t && mkdir -p %t/empty %t/shadow && cd %t && export HONE_CACHE_DIR=%t/cache HONE_LOG=1
// RUN: compile() { honecc -ptx %s "$@" -o out.ptx 2> log; }
// RUN: made() { test "$(grep -c 'hone: precompiling' log)" = "$1"; }

// Of several processes, one does the work.
// RUN: seq 3 | xargs -P 3 -I JOB honecc -ptx %s -o JOB.ptx 2>> log
// RUN: made 1 && cmp 1.ptx 2.ptx && cmp 1.ptx 3.ptx

// Without a cache that can be written, the object, the Make rule and the warnings are the same.
// RUN: honecc -c -MD -lineinfo -Xcompiler -Wall -DWARN %s -o out.o 2>&1 | grep -v ^hone: > with.log
// RUN: mv out.o with.o && mv out.d with.d && FileCheck --check-prefix=WARN %s < with.log
// RUN: env HONE_CACHE_DIR=/dev/null/cache honecc -c -MD -lineinfo -Xcompiler -Wall -DWARN %s -o out.o 2>&1 \
// RUN:   | grep -v ^hone: | diff - with.log
// RUN: diff out.d with.d && cmp out.o with.o

// Macros, folders and files that the headers never meet need no header of their own.
// RUN: echo '#define VALUE 42' > value.h
// RUN: compile -DVALUE=41 -Iempty -isystem empty -I%cuda/include && made 0 && grep -w 41 out.ptx
// RUN: compile -DN=40 -DVALUE=N && made 0 && grep -w 40 out.ptx
// RUN: compile -include value.h && made 0 && grep -w 42 out.ptx
// RUN: compile -DVALUE=41 -UVALUE && made 0 && cmp out.ptx 1.ptx

// A folder that hides a system header does, from the moment it does, and so does each change to the file.
// RUN: compile -I%t/shadow && made 0
// RUN: printf '#include_next <ctype.h>\n#define VALUE INNER\n#ifdef SWITCH\n#define INNER 43\n' > shadow/ctype.h
// RUN: printf '#else\n#define INNER 44\n#endif\n' >> shadow/ctype.h
// RUN: compile -I%t/shadow && made 1 && grep -w 44 out.ptx
// RUN: cp -p shadow/ctype.h before.h && sed s/44/45/ before.h > shadow/ctype.h && touch -r before.h shadow/ctype.h
// RUN: compile -I%t/shadow && made 1 && grep -w 45 out.ptx
// RUN: compile -I%t/shadow -DSWITCH && made 1 && grep -w 43 out.ptx
// RUN: compile -I%t/shadow && made 0 && grep -w 45 out.ptx

// What Clang has to say about a header, it says every time.
// RUN: echo '#warning in a header' >> shadow/ctype.h
// RUN: compile -I%t/shadow && grep 'warning: in a header' log
// RUN: compile -I%t/shadow && made 0 && grep 'warning: in a header' log

// RUN: compile -arch=sm_80 -std=c++20 -DVALUE='(__CUDA_ARCH__ + __cplusplus)' && grep -w 202802 out.ptx

// A damaged entry is made again.
// RUN: for entry in cache/headers/*; do printf damage | dd of=$entry bs=1 seek=2000000 conv=notrunc,nocreat || exit; done
// RUN: compile && made 1 && cmp out.ptx 1.ptx
// RUN: rm -r cache

#ifndef VALUE
#define VALUE 1
#endif

__global__ void kernel(int *out, float *root) {
  *out = VALUE;
  *root = sqrtf(root[threadIdx.x]);
}

#ifdef WARN
// WARN: precompiled-headers.cu:[[@LINE+2]]:{{.*}} warning: {{.*}} is deprecated
// WARN: cuda_runtime_api.h:{{.*}} note:
void configure() { cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeDefault); }
#endif
