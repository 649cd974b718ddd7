# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes a sysfs tree with the fields and order of Linux's kfd_topology.c.

Usage: kfd_tree.py ROOT PROCESSOR,ID,CUS,XCDS[,PARTITIONS[,BUS]]...

Node 0 is a CPU. CUS and XCDS are a partition's; XCDS is 0 for a kernel that has
no num_xcc. Addresses and unique ids are those of the stand-in HIP runtime.
"""

import sys
from pathlib import Path

FIELDS = """cpu_cores_count simd_count mem_banks_count caches_count io_links_count
p2p_links_count cpu_core_id_base simd_id_base max_waves_per_simd lds_size_in_kb
gds_size_in_kb num_gws wave_front_size array_count simd_arrays_per_engine
cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id
device_id location_id domain drm_render_minor hive_id num_sdma_engines
num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues"""
GPU_FIELDS = """max_engine_clk_fcompute local_mem_size fw_version capability
debug_prop sdma_fw_version unique_id"""


def write_node(root: Path, index: int, values: dict[str, int]) -> None:
    names = FIELDS.split()
    names += GPU_FIELDS.split() if values.get("simd_count") else []
    names += ["num_xcc"] if values.get("num_xcc") else []
    names += ["max_engine_clk_ccompute"]
    node = root / "class/kfd/kfd/topology/nodes" / str(index)
    node.mkdir(parents=True, exist_ok=True)
    text = "".join(f"{name} {values.get(name, 0)}\n" for name in names)
    (node / "properties").write_text(text)


def write_tree(root: Path, gpus: list[str]) -> None:
    write_node(root, 0, {"cpu_cores_count": 96})
    index = 1
    for place, gpu in enumerate(gpus):
        processor, *numbers = gpu.split(",")
        chip_id, cus, xcds, *rest = (int(number, 0) for number in numbers)
        partitions, bus = rest + [1, 5 + place][len(rest) :]
        major = int(processor[3:-2])
        minor, step = (int(digit, 16) for digit in processor[-2:])
        simds = 4 if major == 9 else 2
        for partition in range(partitions):
            values = {
                "simd_count": cus * simds,
                "simd_per_cu": simds,
                "gfx_target_version": major * 10000 + minor * 100 + step,
                "vendor_id": 0x1002,
                "device_id": chip_id,
                "location_id": bus << 8 | 2 << 3 | partition,
                "domain": 1,
                "capability": 0x04000000 if major == 9 else 0,
                "unique_id": 0xABC000 + index - 1,
                "num_xcc": xcds,
            }
            write_node(root, index, values)
            index += 1


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), sys.argv[2:])
