// The examples at the head of the passes on virtual functions.
// RUN: honecc -arch=sm_80 -ptx --hone-virtual=switch %s -o - | FileCheck %s --check-prefixes=CHECK,SWITCH
// RUN: honecc -arch=sm_80 -ptx --hone-virtual=shared-oa %s -o - | FileCheck %s --check-prefixes=CHECK,PACKED,OA
// RUN: honecc -arch=sm_80 -ptx --hone-virtual=coal %s -o - | FileCheck %s --check-prefixes=CHECK,PACKED,COAL
// RUN: honecc -arch=sm_80 -ptx --hone-virtual=type-pointer %s -o - | FileCheck %s --check-prefixes=CHECK,PACKED,TP
// RUN: honecc -arch=sm_80 -ptx --hone-virtual=indirect %s -o - | FileCheck %s --check-prefix=OPEN
// RUN: honecc -arch=sm_80 -ptx -rdc=true %s -o - | FileCheck %s --check-prefix=OPEN
// RUN: honecc -arch=sm_80 -ptx -maxrregcount=100 %s -o - | not grep maxnreg
// RUN: not honecc --hone-arena=4096 %s 2>&1 | FileCheck %s --check-prefix=ARENA
// OPEN: .callprototype
// ARENA: --hone-arena takes a number of MiB from 1 to 2048, not '4096'

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
  __device__ virtual int sides() const { return 77; }
};
struct Circle : Shape {
  __device__ int area() const override { return 314 * radius; }
  int radius = 1;
};
struct Square : Shape {
  __device__ int area() const override { return side ^ 555; }
  int side = 2;
};

// The slots hold numbers, and no method is left.
// CHECK: __hone_vtables[{{[0-9]+}}] = {{[{0-9a-fx, }]+}};
// CHECK-NOT: .func {{.*}}area

// CHECK-LABEL: .entry make(
// SWITCH: call{{.*}} malloc
// PACKED: call{{.*}} __hone_new_object
// CHECK: setp.{{eq|ne}}.b64 {{.*}}, 0;
extern "C" __global__ void make(Shape **shapes) {
  shapes[0] = new Circle;
  shapes[1] = new Square;
}

// CHECK-LABEL: .entry drop(
// SWITCH: call{{.*}} free
// PACKED: call{{.*}} __hone_free
extern "C" __global__ void drop(Shape **shapes) { delete shapes[0]; }

// Both cases read the field, once. Only where the address says nothing is the vtable pointer read too.
// CHECK-LABEL: .entry each(
// CHECK: ld.global.b32 {{.*}}+8];
// COAL: __hone_objects
// TP: __hone_objects
// SWITCH-NOT: __hone_objects
// OA-NOT: __hone_objects
// CHECK-NOT: +8];
// CHECK-NOT: .callprototype
// CHECK: ret;
extern "C" __global__ void each(Shape **shapes, int *out) { out[threadIdx.x] = shapes[threadIdx.x]->area(); }

// The whole warp has one object.
// CHECK-LABEL: .entry same(
// CHECK-NOT: __hone_objects
// CHECK: shf.{{[lr]}}.wrap
// CHECK-NOT: __hone_objects
extern "C" __global__ void same(Shape **shapes, int *out) { out[threadIdx.x] = shapes[blockIdx.x]->area(); }

// CHECK-LABEL: .entry oneFunction(
// CHECK-NOT: ld.global
// CHECK: st.global.b32 {{.*}}, 77;
extern "C" __global__ void oneFunction(Shape *shape, int *out) { *out = shape->sides(); }

// The test comes before the loops, although they store.
// CHECK-LABEL: .entry loop(
// CHECK: shf.{{[lr]}}.wrap
// CHECK: Inner Loop Header
// CHECK-NOT: shf.{{[lr]}}.wrap
// CHECK-NOT: trap
// CHECK: Inner Loop Header
extern "C" __global__ void loop(Shape *shape, float *out, int count) {
#pragma nounroll
  for (int i = 0; i < count; ++i)
    out[i] += shape->area();
}

struct Hit {
  float distance, weight;
};
struct Target {
  __device__ virtual void trace(Hit &hit) const { hit.distance *= 3; }
};
struct List : Target {
  __device__ void trace(Hit &hit) const override {
    for (int i = 0; i < count; ++i)
      members[i]->trace(hit);
  }
  Target **members;
  int count;
};

// Only the case that recurses puts the variable in memory, and the list's fields are read once.
// CHECK-LABEL: .entry recurse(
// CHECK: .maxnreg 64
// CHECK-NOT: st.local
// CHECK: Inner Loop Header
// CHECK-NOT: +16];
// CHECK: st.local
// CHECK-NOT: mul.rn.f32
// CHECK: call{{.*}}List5trace
extern "C" __global__ void recurse(const List *list, Target **targets, float *out) {
  Hit hit = {out[0], out[1]};
  list->List::trace(hit);
  *out = hit.distance + hit.weight;
  targets[0] = new Target;
  targets[1] = new List;
}
