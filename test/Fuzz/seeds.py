#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes each fuzz target's seeds to DIRECTORY/TARGET. Needs llc and ld.lld.

A target must take its GOOD seeds and refuse its BAD ones. An input that once
broke a parser belongs in one of the two.
"""

import argparse
import gzip
import sqlite3
import struct
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
Seeds = dict[str, list[str | bytes]]


def files(*names: str) -> str:
    """Inputs of other tests, with form feeds between them."""
    return "\f".join((TESTS / name).read_text() for name in names)


def npy(descr: str, shape: str, data: bytes = b"") -> bytes:
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def frame(*parts: bytes) -> bytes:
    sized = [struct.pack("<Q", len(part)) + part for part in parts]
    return struct.pack("<Q", len(parts)) + b"".join(sized)


def code_object() -> bytes:
    source = TESTS / "Sweep/Inputs/scale.ll"
    llc = ["llc", "-mcpu=gfx942", "-filetype=obj", str(source), "-o", "-"]
    lld = ["ld.lld", "-shared", "-z", "max-page-size=16", "/dev/stdin", "-o", "-"]
    return subprocess.check_output(lld, input=subprocess.check_output(llc))


def rocpd() -> bytes:
    database = sqlite3.connect(":memory:")
    database.executescript(files("Metrics/Inputs/rocpd.sql"))
    return database.serialize()


def passes() -> bytes:
    header = "Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value\n"
    first = f"gpu_arch,cu_per_gpu\ngfx90a,104\n\f{header}1,k,GRBM_GUI_ACTIVE,9\n\f"
    second = header + "1,k,SQ_ACTIVE_INST_VALU,50\n1,k,OccupancyPercent,5\n"
    return first.encode() + gzip.compress(second.encode(), 0, mtime=0)


def doubling_symbol(levels: int) -> str:
    """Each template argument holds the one before it twice."""
    names = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:levels]
    return "_Z1f1aIiiE" + "".join(f"S_IS{name}_S{name}_E" for name in names)


def application(figure: str) -> str:
    return (
        "kernels: [step, 'jit_*']\nbuild: [make, -j]\ntolerance: 2%\ntimeout: 5\n"
        "workloads:\n  - run: |\n      ./app\n"
        f"    better: higher\n    figure: '{figure}'\n"
    )


def receipt(min_threads: int = 1) -> str:
    return (
        '{"kernel":"scale","target":"gfx942","waves_per_eu":"3,4","effective":true,'
        f'"min_threads":{min_threads},"max_threads":256,"lds_bytes":0}}\n'
    )


CONFIG = "-t f16 -out_datatype f32 -transA false -transB 1 -g 2 -m 64 -n 32 -k 16"
BENCH_COMMANDS = """\
hipblaslt-bench -m 4 -n 8 -k 16 --transA T --a_type f16_r --b_type f16_r --lda 32
./rocblas-bench -f gemm_strided_batched -r s -m 4 -n 8 -k 16 --batch_count 2 --beta 1
"""
TUNABLE_OP = """\
Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-
GemmAndBiasTunableOp_BFloat16_TN,tn_2_3_4_ld_4_4_2,Gemm_Hipblaslt_1,0.01
GemmStridedBatchedTunableOp_float_NN,nn_2_3_4_B_5_ld_8_4_2,Default,1
"""
ROCBLAS = """\
transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us
N,T,8,8,8,1,8,0,8,8,2,0.5
"""
PROFILE = """\
- {function: matmul, M: 8, N: 4, K: 2, transA: T, a_type: bf16_r, call_count: 3}
- { rocblas_function: "rocblas_sgemm", transB: 'N', M: 2, N: 3, K: 4, beta: 1.0 }
"""
ROCMINFO = """\
Agent 1
  Name:           gfx942
  Uuid:           GPU-0123456789abcdef
  Marketing Name: AMD Instinct MI300X
  Node:           1
  Device Type:    GPU
  Chip ID:        29857(0x74a1)
  BDFID:          1280
  Compute Unit:   304
  Shader Engines: 32
  Pool Info:
      Segment:    GLOBAL; FLAGS: COARSE GRAINED
      Size:       201326592(0xc000000) KB
  ISA Info:
      Name:       amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-
*** Done ***
"""
KFD = """\
simd_count 1216
simd_per_cu 4
gfx_target_version 90402
device_id 29857
location_id 1280
domain 0
capability 67108864
unique_id 7
num_xcc 8
\fsize_in_bytes 206158430208
"""
MLIR = """\
#map = affine_map<(d0) -> (-d0)>
!t = tensor<8x8xf32> // (
%0 = other.op %a : !t
%1 = linalg.matmul ins(%0, %b : !t, !t)
       outs(%c : !t) -> !t
"""
STORE = "ds_read_b128 v[0:3], v9\nbuffer_store_dwordx4 v[0:3], v4, s[0:3], 0 offen\n"
LAUNCH = struct.pack("<6I", 4, 1, 1, 64, 1, 1)
HIPBLASLT = files("Compare/Inputs/hipblaslt.log")[:800].rpartition("\n[")[0]
TUNING = files("Database/Inputs/tuning.tsv")
RECORDS = files("Database/Inputs/trials.jsonl", "Database/Inputs/kernels.jsonl")

GOOD: Seeds = {
    "arch-json": [files("Tuner/Inputs/MI300X.json")],
    "assembly": [STORE + "s_nop 1\nv_mov_b32 v0, 0\n"],
    "attributes": ["3,4\n1,256\n+wavefrontsize64,+cumode"],
    "baseline": [
        files("Compare/Inputs/perf.csv"),
        files("Compare/Inputs/perf.csv").replace("100.0", "1e-307"),
        files("Compare/Inputs/tuned.tsv"),
        files("Compare/Inputs/tuned.tsv").replace("100.0", "1e-307"),
        files("Compare/Inputs/ours.jsonl"),
        HIPBLASLT,
    ],
    "blas-log": [
        HIPBLASLT,
        ROCBLAS,
        PROFILE,
        BENCH_COMMANDS,
        TUNABLE_OP,
        TUNABLE_OP.replace("nn_2", "nn_0").replace("0.01", "1e308"),
        ROCBLAS.replace(",2,", ",1e-323,"),
    ],
    "command-line": [
        "--dim\nm=1,128\n--device=hip:1\n--data-type\ni8_i32\n--budget\n9",
        "--shard\n1/4\n--time-limit\n1h30.5m\n--json",
    ],
    "config-line": [CONFIG, "-m=1 --n 2 -k 3 -bias true -activation gelu # note"],
    "csv": [
        'title\na,count,number\n"x, ""y""\nz",12,"1,234.5"\n',
        "\ufeffA;Count;Number\r\nx;1 000;0,5\r\ny;NA;1e3\r\n",
    ],
    "database-text": [*RECORDS.split("\f"), TUNING],
    "device-name": ["AMD Instinct MI300X VF\ngfx942", "Intel(R) Xeon(R) 8480+"],
    "expression": ["1 <= cdiv(A, 3) % 2 < max(A, 4) && !(B == 'fast' or -A > 1.5)"],
    "host-memory": ["MemAvailable: 1024 kB\n\f0::/a\n\f4096\n\f99\n\factive_file 9\n"],
    "json-line": [
        *RECORDS.replace("\f", "").splitlines(),
        '{"target":"gfx942","kernel":"k","waves_per_eu":"2","sweep":"none 8 0 1 -"}',
        '{"target":"MI300X","test_vector":"conv -F 1","params":"v3:1","tflops":2}',
    ],
    "kernel-names": [
        "ns::scale<float>(float*)\n_ZN2ns5scaleIfEEvPT_",
        "jit_[a-c]?*\njit_b12",
        "f\n" + doubling_symbol(3),
    ],
    "kfd": [KFD],
    "mlir-text": [MLIR],
    "npy": [npy("<f4", "(2, 1)", bytes(8)), npy("|b1", "()", b"\1")],
    "params": [
        "gfx942 wt1:tile_m=128,tile_n=64,waves_per_eu=2",
        "host:znver4:avx512 axis=k,rows=2",
    ],
    "plugin-settings": ["db=t.db;target=MI300X;num-cu=38;strict;override=0"],
    "problem-file": [
        CONFIG + "\n# note\n-m 1 -n 2 -k 3\n",
        "M,N,K,batch,dtype,transA,activation\n8,16,32,2,bf16,T,relu\nTotal,,,,,,\n",
        TUNING,
        HIPBLASLT,
        BENCH_COMMANDS,
    ],
    "receipt": [receipt()],
    "rocminfo": [ROCMINFO],
    "rocpd": [rocpd()],
    "rocprof-passes": [passes()],
    "rocprof-compute": [
        files(
            "Metrics/Inputs/workload/sysinfo.csv",
            "Metrics/Inputs/workload/pmc_perf.csv",
            "Metrics/Inputs/workload/SQ_LEVEL_WAVES.csv",
        )
    ],
    "rocprofv3": [
        files(
            "Metrics/Inputs/run/7_agent_info.csv",
            "Metrics/Inputs/run/7_counter_collection.csv",
        )
    ],
    "runner-message": [
        '{"num_cu":304,"gpus":[]}\fgfx942\fname\fruntime\fstem\fid',
        '{"value":{"code":0,"plan.workspaceBytes":0,"plan.launches":'
        '[{"symbol":1,"grid":[1,1,1],"block":[64,1,1],"growth.blocks":0,'
        '"growth.unit":1,"growth.fixed":0}]}}\fcode\fsymbol',
        '{"value":{"grid":[1,1,1],"block":[64,1,1],"dynamicLdsBytes":0,'
        '"globals":[],"symbol":0,"code":0,"arguments":'
        '[{"name":0,"value":{"0":{"type":0,"bits":7}}}]}}\fout',
        '{"value":{"tolerances":[0],"notes":[0]}}\fnote',
        '{"value":[{"microseconds":0,"spread":0,"samples":7,"coldCaches":1}]}',
    ],
    "space-csv": [files("Replay/Inputs/space.csv")],
    "sweep-journal": ["0123456789abcdef 1.5e+00 \n0123456789abcdef 0 6661696c"],
    "sweep-spec": [files("Sweep/Inputs/scale.yaml"), application("FPS: ([0-9.]+)")],
    "target": [
        "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-",
        "MI300X",
        "host:znver4:avx512:threads=4",
        "host:x86-64",
        "host:nehalem",
        "gfx90a +xnack,-sramecc",
    ],
    "tuning-tsv": [TUNING, *TUNING.splitlines()[1:4:2]],
    "visible-devices": ["2,GPU-00ab,0\n1,0"],
    "worker-frame": [frame(b'{"n":1}', b"blob")],
}

BAD: Seeds = {
    "assembly": [STORE + "v_mov_b32 v0, 0\n"],
    "expression": ["1 / (A - 8)", "A; DROP TABLE t", "(" * 99 + "A" + ")" * 99, "C"],
    "blas-log": [PROFILE[:50], PROFILE.replace("M: 8", "M: " + "{" * 9999)],
    "host-memory": ["MemAvailable: -1 kB\n"],
    "kernel-names": ["f\n" + doubling_symbol(36)],
    "npy": [npy("<f8", f"({2**62}, 4)"), npy("<f8", f"({2**60},)")],
    "receipt": [receipt(min_threads=0), "[" * 4000],
    "sweep-spec": [application("((((a{255}){255}){255}){255})")],
    "worker-frame": [struct.pack("<2Q", 1, 2**32), frame(b"[" * 100_000)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    root = parser.parse_args().directory
    code = code_object()
    GOOD["code-object"] = GOOD["emulator"] = [code]
    BAD["emulator"] = [code[:-1], code[: len(code) // 2], code[:20]]
    BAD["code-object"] = [
        code.replace(b".wavefront_size\x40", b".wavefront_size\1"),
        b"CCOB" + struct.pack("<2H3Q", 3, 1, 32, 2**60, 0),
        # Two keys that are arrays.
        code.replace(b"\xa5.name", b"\x95.name").replace(b"\xa5.args", b"\x95.args"),
    ]
    for verdict, table in ("good", GOOD), ("bad", BAD):
        for target, seeds in table.items():
            (root / target).mkdir(parents=True, exist_ok=True)
            for index, seed in enumerate(seeds):
                data = seed.encode() if isinstance(seed, str) else seed
                (root / target / f"{verdict}-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
