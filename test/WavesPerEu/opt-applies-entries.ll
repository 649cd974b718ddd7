; RUN: rm -f %t.db %t.receipt
; RUN: wavetune db set --db %t.db --target gfx942 --kernel 'kernel_step_1*' --waves-per-eu 3,4
; RUN: wavetune db set --db %t.db --target gfx942 --kernel bounded --waves-per-eu 2,4 --max-threads 128
; RUN: wavetune db set --db %t.db --target gfx942 --kernel required --waves-per-eu 1,2
; RUN: wavetune db set --db %t.db --target gfx942 --kernel own --waves-per-eu 4,4
; RUN: wavetune db set --db %t.db --target gfx950 --kernel elsewhere --waves-per-eu 4,4
; DEFINE: %{opt} = opt -load-pass-plugin=%llvm_plugin -S %s

; RUN: %{opt} -passes='wavetune-waves-per-eu<db=%t.db;receipt=%t.receipt>' -o %t.ll 2>&1 | FileCheck %s --check-prefix=SAID
; RUN: llc -mcpu=gfx942 < %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=RECEIPT < %t.receipt
; RUN: %{opt} -passes='wavetune-waves-per-eu<db=%t.db;override>' | llc -mcpu=gfx942 | FileCheck %s --check-prefix=OVERRIDE
; RUN: not %{opt} -passes='wavetune-waves-per-eu<db=%t.db;strict>' 2>&1 | FileCheck %s --check-prefix=STRICT
; STRICT: error: wavetune: waves-per-eu 3,4 has no effect
; RUN: not %{opt} -passes='wavetune-waves-per-eu<bd=%t.db>' 2>&1 | FileCheck %s --check-prefix=TYPO
; TYPO: unknown parameter 'bd'

target triple = "amdgcn-amd-amdhsa"

; SAID: warning: wavetune: waves-per-eu 3,4 has no effect on 'kernel_step_1_c80_0_kernel_3': blocks of up to 1024 threads need at least 4 waves per EU on gfx942
; SAID-NEXT: note: add __launch_bounds__(256)
; CHECK: Occupancy: 8
; RECEIPT: "effective":false,{{.*}}"kernel":"kernel_step_1_c80_0_kernel_3"
define amdgpu_kernel void @kernel_step_1_c80_0_kernel_3() #0 {
  ret void
}

; CHECK: Occupancy: 4
; RECEIPT-NEXT: "effective":true,{{.*}}"kernel":"bounded",{{.*}}"max_threads":128,{{.*}}"waves_per_eu":"2,4"
define amdgpu_kernel void @bounded() #0 {
  ret void
}

; CHECK: Occupancy: 2
define amdgpu_kernel void @required() #0 !reqd_work_group_size !{i32 16, i32 16, i32 1} {
  ret void
}

; SAID-NEXT: warning: wavetune: the waves-per-eu 5,6 of 'own' itself shadows the stored 4,4
; CHECK: Occupancy: 6
; OVERRIDE: {{^}}own:
; OVERRIDE: Occupancy: 4
define amdgpu_kernel void @own() #0 "amdgpu-waves-per-eu"="5,6" {
  ret void
}

; SAID: warning: wavetune: {{.*}}elsewhere{{.*}}gfx950
; CHECK: Occupancy: 8
define amdgpu_kernel void @elsewhere() #0 {
  ret void
}

; SAID: warning: wavetune: the attribute of 'backwards' has no effect: waves-per-eu 5,3 has a minimum above its maximum
; SAID: remark: wavetune: no waves per EU are stored for 'backwards' on gfx942
define amdgpu_kernel void @backwards() #0 "amdgpu-waves-per-eu"="5,3" {
  ret void
}

attributes #0 = { "target-cpu"="gfx942" }
