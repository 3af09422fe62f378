// The numeric options choose the instructions that nvcc chooses, which the last lines confirm.
// RUN: honecc -ptx %s -o - | FileCheck --check-prefixes=ALL,DEFAULT %s
// RUN: honecc -ptx --use_fast_math %s -o - | FileCheck --check-prefixes=ALL,FAST %s
// RUN: honecc -ptx -ftz=true -prec-div=false -fmad=false %s -o - | FileCheck --check-prefixes=ALL,SOME %s
// RUN: nvcc -ptx %s -o %t && FileCheck --check-prefixes=ALL,DEFAULT %s < %t
// RUN: nvcc -ptx --use_fast_math %s -o %t && FileCheck --check-prefixes=ALL,FAST %s < %t
// RUN: nvcc -ptx -ftz=true -prec-div=false -fmad=false %s -o %t && FileCheck --check-prefixes=ALL,SOME %s < %t

#define KERNEL(name, expression)                                                                             \
  extern "C" __global__ void name(float *x) { x[0] = expression; }

// ALL-LABEL: .entry divide
// DEFAULT: div.rn.f32
// FAST: div.approx.ftz.f32
// SOME: div.full.ftz.f32
KERNEL(divide, x[0] / x[1])

// ALL-LABEL: .entry root
// DEFAULT: sqrt.rn.f32
// FAST: sqrt.approx.ftz.f32
// SOME: sqrt.rn.ftz.f32
KERNEL(root, sqrtf(x[0]))

// ALL-LABEL: .entry multiplyAdd
// DEFAULT: fma.rn.f32
// FAST: fma.rn.ftz.f32
// SOME: mul.rn.ftz.f32
// SOME: add.rn.ftz.f32
KERNEL(multiplyAdd, x[0] * x[1] + x[2])

// ALL-LABEL: .entry exponential
// DEFAULT: fma.rm.f32
// FAST-NOT: fma
// FAST: ex2.approx.ftz.f32
KERNEL(exponential, std::exp(x[0]))

// ALL-LABEL: .entry power
// DEFAULT-NOT: lg2.approx
// FAST: lg2.approx.ftz.f32
// FAST: ex2.approx.ftz.f32
KERNEL(power, powf(x[0], x[1]))

// ALL-LABEL: .entry tangents
// DEFAULT-NOT: {{sin|tanh}}.approx
// FAST-DAG: sin.approx.ftz.f32
// FAST-DAG: tanh.approx.f32
KERNEL(tangents, tanf(x[0]) + tanhf(x[1]))
