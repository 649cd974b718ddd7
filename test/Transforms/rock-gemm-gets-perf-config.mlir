// RUN: printf 'gfx942\t%%s\t-t f16 -out_datatype f32 %%s -m 8 -n 16 -k 32\t%%s\n' \
// RUN:   304 '-transA false -transB false -g 1' v3:1 \
// RUN:   228 '-transA false -transB false -g 1' v3:2 \
// RUN:   304 '-transA true -transB true -g 3' v3:3 \
// RUN:   304 '-transA false -transB false -g 5' wt1:tile_m=64 > %t.tsv
// RUN: rm -f %t.db && wavetune db import --db %t.db %t.tsv
// DEFINE: %{opt} = wavetune-opt %s --allow-unregistered-dialect
// RUN: %{opt} --wavetune-attach-gemm-params=db=%t.db --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefixes=CHECK,KEEP
// RUN: %{opt} --wavetune-attach-gemm-params='db=%t.db override' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OVERRIDE
// RUN: not %{opt} --wavetune-attach-gemm-params='db=%t.db strict' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STRICT
// RUN: not %{opt} --wavetune-attach-gemm-params='db=%t.db target=gfx950' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER
// STRICT: error: perf_config: no entry for {{.*}}-g 5
// OTHER: error: this rock.gemm is for gfx942, but the pass has target=gfx950

!a = memref<8x32xf16>
!b = memref<32x16xf16>
!c = memref<8x16xf32>

func.func @f(%a: !a, %b: !b, %c: !c, %at: tensor<3x32x8xf16>, %bt: tensor<3x16x32xf16>,
             %ct: tensor<3x8x16xf32>, %a5: tensor<5x8x32xf16>, %b5: tensor<5x32x16xf16>)
    attributes {arch = "amdgcn-amd-amdhsa:gfx942", num_cu = 304} {
  // CHECK: perf_config = "v3:1", wavetune.match = "exact"
  "rock.gemm"(%a, %b, %c) <{storeMethod = #rock<StoreMethod set>}> : (!a, !b, !c) -> ()
  // CHECK: perf_config = "v3:2"
  "rock.gemm"(%a, %b, %c) {numCU = 228 : i32} : (!a, !b, !c) -> ()
  // CHECK: perf_config = "v3:3"
  %0 = "rock.gemm"(%at, %bt, %ct) <{aTransposed, bTransposed}>
      : (tensor<3x32x8xf16>, tensor<3x16x32xf16>, tensor<3x8x16xf32>) -> tensor<3x8x16xf32>
  // KEEP: {perf_config = "v3:9"}
  // OVERRIDE: perf_config = "v3:1"
  // expected-warning@+1 {{own perf_config shadows the stored v3:1}}
  "rock.gemm"(%a, %b, %c) {perf_config = "v3:9"} : (!a, !b, !c) -> ()
  // Our own parameters are never a perf_config.
  // CHECK: {wavetune.match = "none"}
  // expected-warning@+1 {{rocMLIR will choose one itself}}
  %1 = "rock.gemm"(%a5, %b5) : (tensor<5x8x32xf16>, tensor<5x32x16xf16>) -> tensor<5x8x16xf32>
  // CHECK-NOT: perf_config
  // expected-remark@+1 {{it has scales}}
  "rock.gemm"(%a, %b, %c, %a, %b) : (!a, !b, !c, !a, !b) -> ()
  // expected-remark@+1 {{its operands disagree on m}}
  "rock.gemm"(%a, %b, %c) {aTransposed} : (!a, !b, !c) -> ()
  return
}
