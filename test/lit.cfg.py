# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The lit suite. lit itself defines `config`."""

import os
from pathlib import Path

import lit.formats

build = Path(config.wavetune_build_dir)

config.name = "wavetune"
config.test_format = lit.formats.ShTest(
    execute_external=False,
    # Tests that run side by side need not take turns on a device.
    preamble_commands=["export WAVETUNE_LOCK_DIR=%t.locks"],
)
config.suffixes = [".mlir", ".test", ".ll", ".hip"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(config.wavetune_source_dir) / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, config.environment["PATH"]]
)

# Most tests match whole keys. Those of narrow tables unset this.
config.environment["WAVETUNE_WIDE"] = "1"

config.substitutions += [
    ("%mlir_plugin", str(build / "lib" / "WavetuneMLIRPlugin.so")),
    ("%llvm_plugin", str(build / "lib" / "WavetuneLLVMPlugin.so")),
    ("%rocm_runtime", str(build / "lib" / "libwavetune_rocm_runtime.so")),
    ("%build_dir", str(build)),
    ("%standin", config.standin),
    ("%shared", config.shared_dir),
    ("%llvm_lib_dir", config.llvm_lib_dir),
    ("%python", config.python),
    # `%exits N COMMAND` fails unless COMMAND's exit code is N.
    ("%exits", """sh -c '"$@"; test $? -eq "$0"'"""),
]

if (Path(config.shared_dir) / "data").is_dir():
    config.available_features.add("shared-data")

# Triton, IREE and NumPy are in a venv that utils/check makes.
peer_python = build / "peer-venv" / "bin" / "python"
config.substitutions.append(("%peer_python", str(peer_python)))
if peer_python.exists():
    config.available_features.add("peers")

if (build / "hip-env" / "lib" / "libamdhip64.so").exists():
    config.available_features.add("real-hip")
