# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks `device --sysfs` on every Instinct id and mode, with and without num_xcc."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

from kfd_tree import write_tree

EIGHT = {"SPX": 8, "DPX": 4, "QPX": 2, "CPX": 1}
# Name, processor, CUs per XCD, ids, and XCDs by mode, from mi_gpu_spec.yaml.
CHIPS: list[tuple[str, str, int, list[int], dict[str, int]]] = [
    ("MI100", "gfx908", 120, [29580], {"": 1}),
    ("MI210", "gfx90a", 104, [29711], {"": 1}),
    ("MI250", "gfx90a", 104, [29708], {"": 1}),
    ("MI250X", "gfx90a", 110, [29704, 29708], {"": 1}),
    ("MI300A", "gfx942", 38, [29856, 29876], {"SPX": 6, "TPX": 2, "CPX": 1}),
    ("MI300X", "gfx942", 38, [29857, 29877, 29865, 29885], EIGHT),
    (
        "MI308X",
        "gfx942",
        20,
        [29858, 29878, 29864, 29884],
        {"SPX": 4, "DPX": 2, "CPX": 1},
    ),
    ("MI325X", "gfx942", 38, [29861, 29881], EIGHT),
    ("MI350X", "gfx950", 32, [30112, 30128], EIGHT),
    ("MI355X", "gfx950", 32, [30115, 30131], EIGHT),
]

for name, processor, cus, ids, modes in CHIPS:
    gpus: list[str] = []
    wanted: list[tuple[object, ...]] = []
    for chip_id, mode, has_count in itertools.product(ids, modes, [1, 0]):
        xcds = modes[mode]
        parts = max(modes.values()) // xcds
        gpus.append(f"{processor},{chip_id},{cus * xcds},{xcds * has_count},{parts}")
        wanted += [(name, f"{processor}:sramecc+", cus * xcds, xcds, mode, "")] * parts
    root = Path(sys.argv[1]) / name
    write_tree(root, gpus)
    output = subprocess.check_output(["wavetune", "device", "--json", "--sysfs", root])
    keys = ["name", "target", "num_cu", "num_xcd", "partition", "note"]
    found = [tuple(row.get(key, "") for key in keys) for row in json.loads(output)]
    assert found == wanted, (found, wanted)
