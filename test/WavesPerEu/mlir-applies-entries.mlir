// RUN: rm -f %t.db
// RUN: wavetune db set --db %t.db --target gfx942 --kernel 'step*' --waves-per-eu 3,4
// RUN: wavetune db set --db %t.db --target gfx942 --kernel step_small --waves-per-eu 1,2 --max-threads 64
// DEFINE: %{opt} = mlir-opt --load-pass-plugin=%mlir_plugin %s
// RUN: %{opt} --pass-pipeline='builtin.module(wavetune-attach-waves-per-eu{db=%t.db})' --verify-diagnostics | FileCheck %s
// RUN: not %{opt} --pass-pipeline='builtin.module(wavetune-attach-waves-per-eu{db=%t.db strict})' 2>&1 | FileCheck %s --check-prefix=STRICT
// STRICT: error: waves-per-eu 3,4 has no effect on 'step_large'

// What was attached takes effect in LLVM, and what got a warning does not.
// RUN: %{opt} --pass-pipeline='builtin.module(wavetune-attach-waves-per-eu{db=%t.db override},gpu.module(convert-gpu-to-rocdl{chipset=gfx942}),gpu-module-to-binary{format=isa})' -o %t.mlir
// RUN: FileCheck %s --check-prefix=LLVM < %t.mlir
// LLVM: amdhsa_kernel step\0A
// LLVM-SAME: next_free_vgpr 97\0A
// LLVM-SAME: amdhsa_kernel step_large\0A
// LLVM-SAME: next_free_vgpr 1\0A
// LLVM-SAME: amdhsa_kernel step_small\0A
// LLVM-SAME: next_free_vgpr 169\0A
// LLVM-SAME: amdhsa_kernel step_own\0A
// LLVM-SAME: next_free_vgpr 97\0A

gpu.module @kernels [#rocdl.target<chip = "gfx942">] {
  // CHECK: @step() {{.*}}passthrough = {{\[}}"nounwind", ["amdgpu-waves-per-eu", "3,4"]]
  gpu.func @step() kernel attributes {passthrough = ["nounwind"]} {
    gpu.return
  }

  // expected-warning @+2 {{blocks of up to 1024 threads need at least 4 waves per EU on gfx942}}
  // expected-note @+1 {{ask for a minimum of 4 or more}}
  gpu.func @step_large() kernel attributes {known_block_size = array<i32: 32, 32, 1>} {
    gpu.return
  }

  // CHECK: @step_small() {{.*}}["amdgpu-flat-work-group-size", "1,64"]
  llvm.func @step_small() attributes {gpu.kernel, rocdl.kernel, rocdl.max_flat_work_group_size = 1024 : i32} {
    llvm.return
  }

  // CHECK: @step_own() attributes {gpu.kernel, rocdl.kernel, rocdl.waves_per_eu = 2 : i32}
  // expected-warning @+2 {{the waves-per-eu 2 of 'step_own' itself shadows the stored 3,4}}
  // expected-note @+1 {{override}}
  llvm.func @step_own() attributes {gpu.kernel, rocdl.kernel, rocdl.waves_per_eu = 2 : i32} {
    llvm.return
  }

  // expected-warning @+2 {{40000 bytes of LDS for each block of up to 256 threads leave room for 1 waves}}
  // expected-note @+1 {{use less LDS}}
  gpu.func @step_lds() workgroup(%tile : memref<10000xf32, #gpu.address_space<workgroup>>) kernel {
    gpu.return
  }

  // CHECK: gpu.func @step_helper() {
  gpu.func @step_helper() {
    gpu.return
  }

  // expected-remark @+1 {{no waves per EU are stored for 'other' on gfx942}}
  gpu.func @other() kernel {
    gpu.return
  }
}
