; RUN: opt -load-pass-plugin=%llvm_plugin -passes=wavetune-waves-per-eu -disable-output %s 2>&1 | FileCheck %s

; CHECK: the maximum of waves-per-eu 2,4 does not hold for 'radeon': {{.*}} on gfx1100 leaves room for 5
define amdgpu_kernel void @radeon() "target-cpu"="gfx1100" "amdgpu-waves-per-eu"="2,4" "amdgpu-flat-work-group-size"="1,256" {
  ret void
}
