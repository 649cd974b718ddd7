// wavetune's MLIR passes.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TRANSFORMS_PASSES_TD
#define WAVETUNE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class LookupPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  list<Option> lookupOptions = [
    Option<"db", "db", "std::string", "",
           "The database; by default $WAVETUNE_DB, then wavetune.db">,
    Option<"target", "target", "std::string", "",
           "Such as gfx942, MI300X or host; by default the IR's">,
    Option<"numCu", "num-cu", "std::string", "",
           "The target's number of compute units">,
    Option<"numXcd", "num-xcd", "std::string", "",
           "The target's number of XCDs">,
    Option<"strict", "strict", "bool", "false",
           "Fail on a match that is worse than `compatible`, and on a GEMM that is left">,
    Option<"overrideOwn", "override", "bool", "false",
           "Replace an attribute that is already there">,
  ];
  let options = lookupOptions;
}

def AttachGemmParams : LookupPass<"wavetune-attach-gemm-params"> {
  let summary = "Attach tuned parameters to matrix multiplications";
  let description = [{
    Looks up each `linalg.matmul`, `linalg.batch_matmul` and equivalent
    contraction, and sets `wavetune.params` (a dictionary) and `wavetune.match`.
    A match below `compatible` gets a warning. An op with dynamic sizes, or one
    that the target has no kernel for, is left as it is, with a remark or,
    under `strict`, an error.
    A `rock.gemm` in generic form gets `perf_config` from imported rocMLIR rows.
  }];
}

def AttachWavesPerEu : LookupPass<"wavetune-attach-waves-per-eu"> {
  let summary = "Attach tuned `amdgpu-waves-per-eu` to kernels";
  let description = [{
    Looks up each kernel `gpu.func` and `llvm.func` by name, and adds the
    attribute to its `passthrough` list. A value that LLVM would drop, and a
    kernel that has changed since it was measured, get a warning. A kernel with
    no entry gets a remark.
  }];
}

class LoweringPass<string name, string byDefault> : LookupPass<name> {
  let options = lookupOptions # [
    Option<"fuse", "fuse", "bool", byDefault,
           "Let the kernel do the ops around the GEMM">,
    Option<"copy", "copy", "bool", byDefault,
           "Copy operands that may not be device memory to a GPU and back">,
    Option<"async", "async", "bool", byDefault,
           "Chain the gpu ops by tokens, as gpu-to-llvm needs">,
    Option<"summary", "summary", "bool", byDefault,
           "End with a remark on how many matmuls were taken">,
  ];
}

def LowerGemm : LoweringPass<"wavetune-lower-gemm", "false"> {
  let summary = "Replace matrix multiplications by their kernels";
  let description = [{
    Replaces each op that `wavetune-attach-gemm-params` handles by a call of an
    `llvm.func` on a host, or by `gpu.launch_func`s of a new `gpu.module`. An op
    without `wavetune.params` is looked up. Memrefs must be row-major, with static
    strides; for a GPU without `copy` they must also be device memory, aligned to 16
    bytes. What is left gets a remark or, under `strict`, an error.
  }];
}

def CompileKernels : Pass<"wavetune-compile-kernels", "::mlir::ModuleOp"> {
  let summary = "Compile wavetune's GPU modules to binaries, with no ROCm";
  let description = [{
    Replaces each `gpu.module` that `wavetune-lower-gemm` made by a `gpu.binary`
    that holds the very code object that the tuner timed.
  }];
}

def GemmPipeline : LoweringPass<"wavetune-gemm-pipeline", "true"> {
  let summary = "Take linalg's matrix multiplications to kernels and launches";
  let description = [{
    Runs `wavetune-lower-gemm` with `fuse`, `copy`, `async` and `summary`, and then
    `wavetune-compile-kernels`. Other ops stay as they are.
  }];
}

#endif // WAVETUNE_TRANSFORMS_PASSES_TD
