// nvcc's diagnostic pragmas act on the warnings of Clang that mean the same.
// RUN: not honecc -ptx -diag-warn 177,550 %s -o %t.ptx 2>&1 | grep -v " | " | sort -t: -k2n \
// RUN:   | FileCheck --implicit-check-not=warning: --implicit-check-not=error: %s
// clang-format off
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177, set_but_not_used
__global__ void quiet() { int unused, set; set = 1; }
#pragma nv_diag_default = 177
// CHECK: :[[@LINE+1]]:{{.*}} warning: unused variable 'again'
__global__ void loud() { int again, set; set = 1; }
#pragma nv_diagnostic pop

// CHECK: :[[@LINE+1]]:{{.*}} warning: Hone has no warning that stands for 20012, so it cannot be an error
#pragma nv_diag_error 550, 20012
// CHECK: :[[@LINE+1]]:{{.*}} error: variable 'set' set but not used
__global__ void strict() { int set; set = 1; }

// CHECK: :[[@LINE+1]]:{{.*}} warning: #pragma nv_abi has no effect
#pragma nv_abi preserve_n_data(8)
